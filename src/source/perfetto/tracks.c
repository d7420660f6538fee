#include "source/perfetto/tracks.h"

enum {
	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	TRACK_PARENT = 5,
	TRACK_COUNTER = 8,
	TRACK_STATIC_NAME = 10,
	TRACK_ATRACE_NAME = 13,
	TRACK_DESCRIPTION = 14,
	TRACK_FIELDS,
};

/* A program may describe a track for each of its slices, so those long unused are forgotten. */
enum { GENERATION_SIZE = 131072 };

struct known_uuid {
	uint64_t key;
	uint32_t track;
	bool stands_in; /* for one whose descriptor has yet to come */
	bool of_thread;
};

struct described_tracks {
	struct known_uuid *young, *old;
	uint32_t serial;
};

struct described_tracks *described_tracks_new(void)
{
	return xcalloc(1, sizeof(struct described_tracks));
}

void described_tracks_free(struct described_tracks *tracks)
{
	hmfree(tracks->young);
	hmfree(tracks->old);
	free(tracks);
}

static void remember(struct described_tracks *tracks, struct known_uuid known)
{
	if (hmlen(tracks->young) == GENERATION_SIZE) {
		hmfree(tracks->old);
		tracks->old = tracks->young;
		tracks->young = NULL;
	}
	hmputs(tracks->young, known);
}

/* Its track is 0 if the uuid is unknown. */
static struct known_uuid recall(struct described_tracks *tracks, uint64_t uuid)
{
	struct known_uuid known = hmgets(tracks->young, uuid);

	if (known.track)
		return known;
	known = hmgets(tracks->old, uuid);
	if (known.track)
		remember(tracks, known);
	return known;
}

struct described_track track_of_uuid(struct perfetto_reader *reader, uint64_t uuid)
{
	struct known_uuid known = recall(reader->tracks, uuid);

	if (!known.track) {
		struct track_identity unique = { TRACK_OF_SLICES, 0, PID_UNKNOWN, PID_UNKNOWN,
						 .lane = ++reader->tracks->serial };

		known = (struct known_uuid){ uuid, translation_track(reader->translation, unique),
					     true };
		remember(reader->tracks, known);
	}
	return (struct described_track){ known.track, known.of_thread ? 0 : uuid };
}

static uint32_t named(struct perfetto_reader *reader, uint32_t track, struct text name)
{
	uint32_t number = translation_name(reader->translation, name);

	if (number)
		translation_definition(reader->translation, track)->identity.name = number;
	return track;
}

static struct text program_of(struct text process, uint32_t command_line)
{
	struct cursor fields = { process };
	struct wire_field first;

	return wire_find(&fields, command_line, &first) ? first.bytes : NO_BYTES;
}

uint32_t tracks_read_process(struct perfetto_reader *reader, struct text descriptor)
{
	enum { PID = 1, COMMAND_LINE = 2, NAME = 6, FIELDS };
	struct wire_field fields[FIELDS];

	wire_read(descriptor, fields);
	return named(reader, translation_process(reader->translation, wire_id(fields[PID])),
		     fields[NAME].number ? fields[NAME].bytes
					 : program_of(descriptor, COMMAND_LINE));
}

uint32_t tracks_read_thread(struct perfetto_reader *reader, struct text descriptor)
{
	enum { PID = 1, TID = 2, NAME = 5, FIELDS };
	struct wire_field fields[FIELDS];

	wire_read(descriptor, fields);
	return named(
		reader,
		translation_thread(reader->translation, wire_id(fields[PID]),
				   fields[TID].number ? (int64_t)fields[TID].value : PID_UNKNOWN),
		fields[NAME].bytes);
}

void tracks_read_process_tree(struct perfetto_reader *reader, struct text tree)
{
	enum { PROCESSES = 1, THREADS };
	enum { ID = 1, THREAD_NAME = 2, THREAD_PROCESS = 3, COMMAND_LINE = 3, FIELDS };
	struct translation *translation = reader->translation;
	struct wire_field fields[FIELDS];

	wire_each(process, tree, PROCESSES) {
		int64_t pid = wire_id(wire_get(process.bytes, ID));

		translation_thread(translation, pid, pid);
		named(reader, translation_process(translation, pid),
		      program_of(process.bytes, COMMAND_LINE));
	}
	wire_each(thread, tree, THREADS) {
		wire_read(thread.bytes, fields);
		named(reader,
		      translation_thread(translation, wire_id(fields[THREAD_PROCESS]),
					 wire_id(fields[ID])),
		      fields[THREAD_NAME].bytes);
	}
}

static void read_counter(struct perfetto_reader *reader, struct text descriptor,
			 struct track_definition *track)
{
	enum { UNIT = 3, MULTIPLIER = 4, INCREMENTAL = 5, UNIT_NAME = 6, FIELDS };
	static const char *const units[] = { "", "ns", "", "bytes" };
	struct wire_field fields[FIELDS];

	wire_read(descriptor, fields);
	track->identity.type = fields[INCREMENTAL].value ? TRACK_OF_STEPS : TRACK_OF_LEVELS;
	track->scale = wire_real(fields[MULTIPLIER]);
	track->unit = reader_name(reader, fields[UNIT_NAME]);
	if (!track->unit && fields[UNIT].value < ARRAY_SIZE(units))
		track->unit = translation_string(reader->translation, units[fields[UNIT].value]);
}

static uint32_t read_plain_track(struct perfetto_reader *reader, const struct wire_field *fields,
				 struct text name)
{
	struct translation *translation = reader->translation;
	struct track_definition definition = { { TRACK_OF_SLICES, 0, PID_UNKNOWN, PID_UNKNOWN,
						 translation_name(translation, name) } };
	const struct track_identity *parent;
	uint32_t track;

	if (fields[TRACK_PARENT].value)
		definition.identity.parent =
			track_of_uuid(reader, fields[TRACK_PARENT].value).track;
	parent = &translation_definition(translation, definition.identity.parent)->identity;
	if (fields[TRACK_COUNTER].number) {
		read_counter(reader, fields[TRACK_COUNTER].bytes, &definition);
		/* Counters of one name are told apart by what they lie under. */
		if (parent->type != TRACK_OF_PROCESS && !reader->own_export)
			definition.identity.lane = parent->name;
	} else if (reader->own_export) {
		definition.method = reader_name(reader, fields[TRACK_DESCRIPTION]);
	}
	track = translation_track(translation, definition.identity);
	*translation_definition(translation, track) = definition;
	return track;
}

void tracks_read_descriptor(struct perfetto_reader *reader, struct text descriptor)
{
	struct translation *translation = reader->translation;
	struct wire_field fields[TRACK_FIELDS];
	struct known_uuid known;
	struct text name;
	uint32_t track;

	if (!wire_read(descriptor, fields)) {
		reader_damaged(reader);
		return;
	}
	name = fields[fields[TRACK_NAME].number		 ? TRACK_NAME
		      : fields[TRACK_STATIC_NAME].number ? TRACK_STATIC_NAME
							 : TRACK_ATRACE_NAME]
		       .bytes;
	if (fields[TRACK_THREAD].number)
		track = tracks_read_thread(reader, fields[TRACK_THREAD].bytes);
	else if (fields[TRACK_PROCESS].number)
		track = tracks_read_process(reader, fields[TRACK_PROCESS].bytes);
	else
		track = read_plain_track(reader, fields, name);
	if (!translation_definition(translation, track)->identity.name)
		named(reader, track, name);
	known = recall(reader->tracks, fields[TRACK_UUID].value);
	if (known.stands_in) {
		struct track_definition definition = *translation_definition(translation, track);

		*translation_definition(translation, known.track) = definition;
	} else {
		remember(reader->tracks, (struct known_uuid){ fields[TRACK_UUID].value, track,
							      false, fields[TRACK_THREAD].number });
	}
}
