#include "source/perfetto/samples.h"
#include "source/perfetto/sequences.h"

enum { ID = 1, MAX_STACK_DEPTH = 255 };

/* A mapping stands for the last part of its path, a frame for its function's name and that. */
static void intern_frames(struct perfetto_reader *reader, struct text data)
{
	enum { MAPPING_PATH = 7, FRAME_FUNCTION = 2, FRAME_MAPPING = 3, FIELDS = 8 };
	struct wire_field fields[FIELDS];

	wire_each(mapping, data, INTERNED_MAPPINGS) {
		wire_read(mapping.bytes, fields);
		sequence_intern(
			reader, INTERNED_MAPPINGS, fields[ID].value,
			sequence_lookup(reader, INTERNED_PATHS, fields[MAPPING_PATH].value));
	}
	wire_each(frame, data, INTERNED_FRAMES) {
		wire_read(frame.bytes, fields);
		sequence_intern(
			reader, INTERNED_FRAMES, fields[ID].value,
			sequence_lookup(reader, INTERNED_FUNCTIONS, fields[FRAME_FUNCTION].value)
					<< 32 |
				sequence_lookup(reader, INTERNED_MAPPINGS,
						fields[FRAME_MAPPING].value));
	}
}

static uint32_t stack_of(struct perfetto_reader *reader, struct text callstack)
{
	enum { FRAMES = 2 }; /* the outermost first */
	uint64_t *ids = NULL;
	uint32_t stack = 0;

	wire_numbers(callstack, FRAMES, &ids);
	for (size_t i = arrlenu(ids) - MIN(arrlenu(ids), MAX_STACK_DEPTH); i < arrlenu(ids); i++) {
		uint64_t frame = sequence_lookup(reader, INTERNED_FRAMES, ids[i]);
		const char *object = translation_text(reader->translation, frame);

		stack = translation_stack(reader->translation, stack, frame >> 32, frame,
					  strcmp(object, "kernel") == 0);
		if (!stack)
			break;
	}
	arrfree(ids);
	return stack;
}

void samples_intern(struct perfetto_reader *reader, struct text data)
{
	intern_frames(reader, data);
	wire_each(callstack, data, INTERNED_STACKS)
		sequence_intern(reader, INTERNED_STACKS, wire_get(callstack.bytes, ID).value,
				stack_of(reader, callstack.bytes));
}

void samples_read_defaults(struct perfetto_reader *reader, struct text packet_defaults)
{
	enum { OF_SAMPLES = 12, TIMEBASE = 1 };
	enum { TRACEPOINT = 3, COUNTER, RAW, GIVEN_NAME = 10, FIELDS, TRACEPOINT_NAME = 1 };
	enum { COUNTER_CPU_CLOCK = 1, COUNTER_CYCLES = 10 };
	struct wire_field timebase =
		wire_get(wire_get(packet_defaults, OF_SAMPLES).bytes, TIMEBASE);
	struct wire_field fields[FIELDS];
	struct text name = text_of("a hardware or software counter");

	if (!timebase.number)
		return;
	wire_read(timebase.bytes, fields);
	if (fields[GIVEN_NAME].number)
		name = fields[GIVEN_NAME].bytes;
	else if (fields[TRACEPOINT].number)
		name = wire_get(fields[TRACEPOINT].bytes, TRACEPOINT_NAME).bytes;
	else if (fields[COUNTER].value == COUNTER_CYCLES)
		name = text_of("cycles");
	else if (!fields[RAW].number && fields[COUNTER].value <= COUNTER_CPU_CLOCK)
		name = text_of("cpu-clock");
	reader->sequence->sampled_event = translation_name(reader->translation, name);
}

void samples_read(struct perfetto_reader *reader, struct text sample)
{
	enum { CPU = 1, PID, TID, STACK, LOST = 17, SKIPPED, FIELDS };
	enum { SKIPPED_AS_ASKED = 4 };
	struct translation *translation = reader->translation;
	struct wire_field fields[FIELDS];

	wire_read(sample, fields);
	if (fields[LOST].value)
		translation_lose(translation, fields[LOST].value,
				 "samples that the kernel had no room for");
	if (fields[SKIPPED].number && fields[SKIPPED].value != SKIPPED_AS_ASKED)
		translation_lose(translation, 1, "samples that the profiler did not unwind");
	if (fields[STACK].number && reader_has_time(reader))
		translation_put(
			translation, reader->time_ns, ENTRY_SAMPLE,
			NUMBERS(translation_thread(translation, wire_id(fields[PID]),
						   wire_id(fields[TID])),
				sequence_lookup(reader, INTERNED_STACKS, fields[STACK].value),
				wire_id(fields[CPU]) + 1, reader->sequence->sampled_event),
			NO_BYTES);
}
