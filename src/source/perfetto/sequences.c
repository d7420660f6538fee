#include "source/perfetto/sequences.h"
#include "timeline/system_event.h"

enum { MAX_SEQUENCES = 65536, MAX_INTERNED = 1048576 };

struct sequences {
	struct {
		uint64_t key;
		struct sequence *value;
	} * by_id;
	size_t interned_count;
	uint64_t losses;
};

struct sequences *sequences_new(void)
{
	return xcalloc(1, sizeof(struct sequences));
}

void sequences_free(struct sequences *sequences)
{
	for (ptrdiff_t i = 0; i < hmlen(sequences->by_id); i++) {
		struct sequence *sequence = sequences->by_id[i].value;

		arrfree(sequence->clocks);
		hmfree(sequence->interned);
		free(sequence);
	}
	hmfree(sequences->by_id);
	free(sequences);
}

bool sequence_enter(struct perfetto_reader *reader, uint64_t id, bool *is_new)
{
	struct sequences *sequences = reader->sequences;

	reader->sequence = hmget(sequences->by_id, id);
	*is_new = !reader->sequence;
	if (*is_new && hmlen(sequences->by_id) == MAX_SEQUENCES) {
		translation_lose(reader->translation, 1,
				 "packets of writers past the limit of 65,536");
		return false;
	}
	if (*is_new) {
		reader->sequence = xcalloc(1, sizeof(*reader->sequence));
		hmput(sequences->by_id, id, reader->sequence);
	}
	if (reader->sequence->losses != sequences->losses)
		sequence_interrupt(reader);
	reader->sequence->losses = sequences->losses;
	return true;
}

void sequences_interrupt(struct sequences *sequences)
{
	sequences->losses++;
}

void sequence_reset(struct perfetto_reader *reader)
{
	struct sequence *sequence = reader->sequence;

	reader->sequences->interned_count -= hmlenu(sequence->interned);
	hmfree(sequence->interned);
	sequence->default_clock = 0;
	sequence->default_track = 0;
	sequence->intact = true;
}

void sequence_interrupt(struct perfetto_reader *reader)
{
	struct sequence *sequence = reader->sequence;

	sequence->intact = false;
	if (sequence->slice_track)
		translation_put(reader->translation, sequence->slice_ns, ENTRY_MARKER,
				NUMBERS(sequence->slice_track, MARKER_BREAK), NO_BYTES);
	sequence->slice_track = 0;
}

void sequence_set_defaults(struct perfetto_reader *reader, struct text defaults)
{
	enum { OF_TRACK_EVENTS = 11, CLOCK = 58, TRACK = 11 };

	reader->sequence->default_clock = wire_get(defaults, CLOCK).value;
	reader->sequence->default_track =
		wire_get(wire_get(defaults, OF_TRACK_EVENTS).bytes, TRACK).value;
}

static uint64_t key_of(enum interned_table table, uint64_t id)
{
	return id << 5 | table;
}

void sequence_intern(struct perfetto_reader *reader, enum interned_table table, uint64_t id,
		     uint64_t value)
{
	struct sequence *sequence = reader->sequence;
	size_t before = hmlenu(sequence->interned);

	if (reader->sequences->interned_count == MAX_INTERNED) {
		translation_lose(reader->translation, 1,
				 "interned names and frames past the limit of 1,048,576 at once");
		return;
	}
	hmput(sequence->interned, key_of(table, id), value);
	reader->sequences->interned_count += hmlenu(sequence->interned) - before;
}

void sequence_intern_names(struct perfetto_reader *reader, struct text data)
{
	enum { ID = 1, TEXT, FIELDS };
	struct cursor tables = { data };

	for (struct wire_field table; wire_next(&tables, &table);) {
		struct wire_field item[FIELDS];

		switch (table.number) {
		case INTERNED_EVENT_NAMES:
		case INTERNED_FUNCTIONS:
		case INTERNED_PATHS:
		case INTERNED_GPU_STAGES:
		case INTERNED_KERNEL_SYMBOLS:
			wire_read(table.bytes, item);
			sequence_intern(reader, table.number, item[ID].value,
					reader_name(reader, item[TEXT]));
			break;
		default:
			break;
		}
	}
}

uint64_t sequence_lookup(struct perfetto_reader *reader, enum interned_table table, uint64_t id)
{
	return hmget(reader->sequence->interned, key_of(table, id));
}
