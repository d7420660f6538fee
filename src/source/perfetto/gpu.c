#include <stdio.h>

#include "source/perfetto/gpu.h"
#include "source/perfetto/sequences.h"

enum { MAX_GPU_COUNTERS = 16384 };
/* Older drivers list their queues and stages once, and number them by place. */
#define LISTED_QUEUE (UINT64_C(1) << 48)
#define LISTED_STAGE (UINT64_C(2) << 48)

void gpu_intern(struct perfetto_reader *reader, struct text data)
{
	enum { ID = 1, PID, FIELDS };
	struct wire_field fields[FIELDS];

	wire_each(context, data, INTERNED_GPU_CONTEXTS) {
		wire_read(context.bytes, fields);
		sequence_intern(reader, INTERNED_GPU_CONTEXTS, fields[ID].value,
				translation_process(reader->translation, wire_id(fields[PID])));
	}
}

/* Each multiple follows its base unit, a thousand times larger than the one before. */
static const char *base_unit(uint64_t unit, double *scale)
{
	static const struct {
		uint8_t first, last;
		const char *name;
		double scale;
	} units[] = { { 7, 12, "bytes", 1 }, { 13, 18, "Hz", 1 }, { 19, 22, "ns", 1 },
		      { 28, 30, "W", 1e-3 }, { 34, 34, "C", 1 },  { 37, 37, "%", 1 } };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (unit < units[i].first || unit > units[i].last)
			continue;
		for (*scale = units[i].scale; unit > units[i].first; unit--)
			*scale *= 1000;
		return units[i].name;
	}
	return "";
}

static void read_specification(struct perfetto_reader *reader, struct text specification)
{
	enum { ID = 1, NAME = 2, UNIT = 7, PER_UNIT = 8, FIELDS, SECOND = 22 };
	struct translation *translation = reader->translation;
	struct track_definition definition = { { TRACK_OF_MEANS, 0, PID_UNKNOWN, PID_UNKNOWN } };
	struct wire_field fields[FIELDS];
	const char *base = "";
	char unit[16];
	uint32_t track;

	wire_read(specification, fields);
	if (!fields[PER_UNIT].value || fields[PER_UNIT].value == SECOND)
		base = base_unit(fields[UNIT].value, &definition.scale);
	snprintf(unit, sizeof(unit), "%s%s", base, fields[PER_UNIT].value == SECOND ? "/s" : "");
	definition.identity.name = reader_name(reader, fields[NAME]);
	definition.unit = translation_string(translation, unit);
	definition.engine = translation_string(translation, "GPU");
	track = translation_track(translation, definition.identity);
	*translation_definition(translation, track) = definition;
	if (hmlen(reader->gpu_counters) < MAX_GPU_COUNTERS)
		hmput(reader->gpu_counters, fields[ID].value, track);
}

void gpu_read_counters(struct perfetto_reader *reader, struct text event)
{
	enum { DESCRIPTOR = 1, VALUES, SPECIFICATIONS = 1 };
	enum { ID = 1, INTEGER, REAL, FIELDS };
	struct wire_field fields[FIELDS];

	wire_each(specification, wire_get(event, DESCRIPTOR).bytes, SPECIFICATIONS)
		read_specification(reader, specification.bytes);
	wire_each(value, event, VALUES) {
		uint32_t track;

		wire_read(value.bytes, fields);
		track = hmget(reader->gpu_counters, fields[ID].value);
		if (!track)
			translation_lose(reader->translation, 1,
					 "values of GPU counters that the trace does not name");
		else if (reader_has_time(reader))
			translation_put_value(
				reader->translation, track, reader->time_ns,
				wire_real(fields[fields[REAL].number ? REAL : INTEGER]));
	}
}

static void read_list(struct perfetto_reader *reader, struct text lists, uint32_t list, uint64_t id)
{
	enum { NAME = 1 };

	wire_each(item, lists, list)
		sequence_intern(reader, INTERNED_GPU_STAGES, id++,
				reader_name(reader, wire_get(item.bytes, NAME)));
}

static uint32_t name_of(struct perfetto_reader *reader, struct wire_field interned,
			struct wire_field listed, uint64_t list)
{
	return sequence_lookup(reader, INTERNED_GPU_STAGES,
			       interned.number ? interned.value : list + listed.value);
}

void gpu_read_stage(struct perfetto_reader *reader, struct text event)
{
	enum {
		DURATION = 2,
		QUEUE_PLACE,
		STAGE_PLACE,
		CONTEXT,
		LISTS = 7,
		QUEUE = 13,
		STAGE,
		FIELDS
	};
	enum { QUEUES = 2, STAGES };
	struct track_identity queue = { TRACK_OF_TASKS, 0, PID_UNKNOWN, PID_UNKNOWN };
	struct wire_field fields[FIELDS];
	int64_t duration_ns;

	wire_read(event, fields);
	read_list(reader, fields[LISTS].bytes, QUEUES, LISTED_QUEUE);
	read_list(reader, fields[LISTS].bytes, STAGES, LISTED_STAGE);
	if (!fields[DURATION].number || !reader_has_time(reader))
		return;
	queue.name = name_of(reader, fields[QUEUE], fields[QUEUE_PLACE], LISTED_QUEUE);
	duration_ns = entry_length(fields[DURATION].value);
	translation_reach_back(reader->translation, reader->time_ns);
	reader->last_task_id++;
	translation_put(
		reader->translation, MIN(reader->time_ns, TIME_LIMIT) + duration_ns, ENTRY_TASK,
		NUMBERS(translation_track(reader->translation, queue), reader->last_task_id,
			name_of(reader, fields[STAGE], fields[STAGE_PLACE], LISTED_STAGE),
			sequence_lookup(reader, INTERNED_GPU_CONTEXTS, fields[CONTEXT].value), 0, 0,
			duration_ns + 1, 1),
		NO_BYTES);
}
