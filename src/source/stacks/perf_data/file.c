#include "source/stacks/perf_data/file.h"
#include "base/unpacker.h"

#define BIG_ENDIAN_MAGIC "2ELIFREP"
#define FIRST_MAGIC "PERFFILE" /* before Linux 3.4, with the same layout */

#define READ_SIZE (256 * KIB)
#define MAX_RECORD_SIZE (64 * MIB)
#define MAX_IDS_SIZE (8 * MIB)
#define RECORD_HEADER_SIZE sizeof(struct perf_event_header)

#define CUT "the file is cut short"
#define DAMAGED "a record's size is damaged, so the rest of the file was left out"
#define UNFINISHED "the recorder did not finish the file, as when it is killed"

enum { PIPE_HEADER_SIZE = 16, FILE_HEADER_SIZE = 104, FEATURE_COUNT = 256 };

struct section {
	uint64_t offset;
	uint64_t size;
};

struct reader {
	struct input *input;
	struct perf_scan *scan;
	const char *damage;
	bool stopped;
	struct buffer window;
	uint64_t window_offset;
	struct unpacker *unpacker;
	struct buffer unpacked; /* the start of a record, which the next packed one goes on with */
	uint64_t unpacked_size; /* of all so far */
};

bool perf_file_recognise(struct text head)
{
	return text_starts(head, PERF_DATA_MAGIC) || text_starts(head, BIG_ENDIAN_MAGIC) ||
	       text_starts(head, FIRST_MAGIC);
}

static void stop(struct reader *reader, const char *damage)
{
	reader->damage = reader->damage ?: damage;
	reader->stopped = true;
}

/* Fewer bytes come back at the end of the file. They are valid until the next call. */
static struct text bytes_at(struct reader *reader, uint64_t offset, size_t size)
{
	struct buffer *window = &reader->window;
	uint64_t file_size = input_size(reader->input);

	size = MIN(size, file_size - MIN(offset, file_size));
	if (offset < reader->window_offset ||
	    offset - reader->window_offset + size > window->size) {
		size_t room = MAX(size, READ_SIZE);

		window->size = 0;
		window->size =
			input_read_at(reader->input, offset, buffer_reserve(window, room), room);
		reader->window_offset = offset;
	}
	return text_head(text_after(buffer_text(window), offset - reader->window_offset), size);
}

static struct section take_section(struct cursor *cursor)
{
	uint64_t offset = cursor_u64(cursor);

	return (struct section){ offset, cursor_u64(cursor) };
}

static bool is_possible_size(uint32_t size)
{
	return size >= RECORD_HEADER_SIZE && size <= MAX_RECORD_SIZE;
}

static int take_unpacked(struct reader *reader, struct error *error)
{
	struct text rest = buffer_text(&reader->unpacked);

	while (rest.size >= RECORD_HEADER_SIZE) {
		uint32_t size = perf_scan_size(rest.data);

		if (!is_possible_size(size))
			stop(reader, DAMAGED);
		if (reader->stopped || size > rest.size)
			break;
		if (perf_scan_put(reader->scan, text_head(rest, size), error) < 0)
			return -1;
		rest = text_after(rest, size);
	}
	if (rest.data != reader->unpacked.data)
		memmove(reader->unpacked.data, rest.data, reader->unpacked.size = rest.size);
	return 0;
}

/* The packed records of a file are one zstd stream. */
static int unpack(struct reader *reader, struct text packed, struct error *error)
{
	size_t size = 0;

	if (!reader->unpacker)
		reader->unpacker = unpacker_new(PACKING_ZSTD);
	while ((packed.size || size == READ_SIZE) && !reader->stopped) {
		const char *damage = NULL;

		size = unpacker_run(reader->unpacker, &packed,
				    buffer_reserve(&reader->unpacked, READ_SIZE), READ_SIZE,
				    &damage);
		reader->unpacked.size += size;
		reader->unpacked_size += size;
		if (unpacks_too_far(input_stored_size(reader->input), reader->unpacked_size))
			return error_set(error, UNPACKS_TOO_FAR);
		if (take_unpacked(reader, error) < 0)
			return -1;
		if (damage)
			stop(reader, "the packed records are damaged, so the rest of the file was "
				     "left out");
	}
	return 0;
}

static void read_feature(struct reader *reader, unsigned number, struct section section)
{
	struct perf_scan *scan = reader->scan;
	struct text data;

	if (section.size > FEATURES_MAX_SIZE) {
		scan->damaged_features = true;
		return;
	}
	data = bytes_at(reader, section.offset, section.size);
	if (data.size < section.size)
		reader->damage = reader->damage ?: CUT;
	else if (!perf_features_add(&scan->features, &scan->events, number, data))
		scan->damaged_features = true;
}

/* Moves `offset` past whatever the record has after it. */
static int take_record(struct reader *reader, struct text record, uint64_t *offset,
		       struct error *error)
{
	struct cursor body = { text_after(record, RECORD_HEADER_SIZE) };
	uint32_t type = load_u32(record.data);

	if (type == RECORD_PACKED)
		return unpack(reader, body.rest, error);
	if (type == RECORD_PACKED_2)
		return unpack(reader, cursor_bytes(&body, cursor_u64(&body)), error);
	if (type == RECORD_TRACING_DATA && body.rest.size <= sizeof(uint64_t)) {
		struct section data = { *offset, cursor_u32(&body) };

		read_feature(reader, FEATURE_TRACING_DATA, data);
		*offset += data.size;
		return 0;
	}
	if (type == RECORD_AUXTRACE)
		*offset = add_saturating(*offset, cursor_u64(&body));
	return perf_scan_put(reader->scan, record, error);
}

static int read_records(struct reader *reader, uint64_t offset, uint64_t end, struct error *error)
{
	while (offset < end && !reader->stopped) {
		struct text record = bytes_at(reader, offset, RECORD_HEADER_SIZE);
		uint32_t size = record.size == RECORD_HEADER_SIZE ? perf_scan_size(record.data)
								  : RECORD_HEADER_SIZE;

		if (text_is(record, PERF_DATA_MAGIC)) {
			stop(reader, JOINED_FILES);
		} else if (!is_possible_size(size)) {
			stop(reader, DAMAGED);
		} else if ((record = bytes_at(reader, offset, size)).size < size) {
			stop(reader, CUT);
		} else {
			offset += size;
			if (take_record(reader, record, &offset, error) < 0)
				return -1;
		}
	}
	if (reader->unpacked.size || offset > end)
		stop(reader, CUT);
	return reader->damage ? perf_scan_cut(reader->scan, error) : 0;
}

static int read_events(struct reader *reader, struct section attrs, uint64_t entry_size,
		       struct error *error)
{
	size_t ids_room = MAX_IDS_SIZE;

	if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section) || entry_size > 4 * KIB)
		return error_set(error, "the header is cut or damaged");
	if (attrs.size / entry_size > PERF_MAX_EVENTS)
		return error_set(error, "its events are past the limit of %d", PERF_MAX_EVENTS);
	for (uint64_t i = 0; i < attrs.size / entry_size; i++) {
		struct cursor entry = { bytes_at(reader, attrs.offset + i * entry_size,
						 entry_size) };
		struct text stored = cursor_bytes(&entry, entry_size - sizeof(struct section));
		struct section ids = take_section(&entry);
		char attr[sizeof(struct perf_event_attr)];

		if (entry.overrun || ids.size > ids_room)
			return error_set(error, "the list of events is cut or damaged");
		ids_room -= ids.size;
		stored = text_head(stored, sizeof(attr));
		stored.data = memcpy(attr, stored.data, stored.size);
		perf_events_add(&reader->scan->events, stored,
				bytes_at(reader, ids.offset, ids.size));
	}
	return 0;
}

/* A table after the records has the place of each feature whose bit is set. */
static void read_features(struct reader *reader, const uint8_t *bits, uint64_t offset)
{
	uint64_t end = offset;

	for (unsigned number = 0; number < FEATURE_COUNT; number++) {
		struct cursor entry;
		struct section section;

		if (!(bits[number / 8] >> number % 8 & 1))
			continue;
		entry = (struct cursor){ bytes_at(reader, offset, sizeof(section)) };
		section = take_section(&entry);
		if (entry.overrun) {
			reader->damage = reader->damage ?: CUT;
			return;
		}
		offset += sizeof(section);
		end = MAX(end, add_saturating(section.offset, section.size));
		if (perf_feature_is_wanted(number))
			read_feature(reader, number, section);
	}
	if (text_is(bytes_at(reader, end, strlen(PERF_DATA_MAGIC)), PERF_DATA_MAGIC))
		reader->damage = reader->damage ?: JOINED_FILES;
}

static int read_file_form(struct reader *reader, struct cursor header, struct error *error)
{
	uint64_t entry_size = cursor_u64(&header), end;
	struct section attrs = take_section(&header), data = take_section(&header);
	uint8_t bits[FEATURE_COUNT / 8];

	take_section(&header); /* names of events, which perf no longer writes */
	for (size_t i = 0; i < sizeof(bits); i++)
		bits[i] = cursor_u8(&header);
	if (header.overrun)
		return error_set(error, "the header is cut or damaged");
	if (read_events(reader, attrs, entry_size, error) < 0)
		return -1;
	/* The size of the records is filled in last. */
	end = data.size ? add_saturating(data.offset, data.size) : input_size(reader->input);
	reader->damage = data.size ? NULL : UNFINISHED;
	if (read_records(reader, data.offset, end, error) < 0)
		return -1;
	if (data.size)
		read_features(reader, bits, end);
	return 0;
}

static int read_all(struct reader *reader, struct error *error)
{
	struct cursor header = { bytes_at(reader, 0, FILE_HEADER_SIZE) };
	struct text magic = cursor_bytes(&header, strlen(PERF_DATA_MAGIC));
	int result;

	if (text_is(magic, BIG_ENDIAN_MAGIC))
		return error_set(error, "a perf.data from a big-endian machine, which is not read");
	if (!perf_file_recognise(magic))
		return error_set(error, "this is no perf.data");
	if (cursor_u64(&header) == PIPE_HEADER_SIZE)
		result = read_records(reader, PIPE_HEADER_SIZE, input_size(reader->input), error);
	else
		result = read_file_form(reader, header, error);
	if (result == 0 && !reader->scan->events.list)
		return error_set(error, "it describes no event%s%s", reader->damage ? ": " : "",
				 empty_if_null(reader->damage));
	return result;
}

int perf_file_read(struct input *input, struct perf_scan *scan, const char **damage,
		   struct error *error)
{
	struct reader reader = { input, scan };
	int result;

	if (input_make_seekable(input, error) < 0)
		return -1;
	result = read_all(&reader, error);
	*damage = reader.damage;
	buffer_free(&reader.window);
	buffer_free(&reader.unpacked);
	if (reader.unpacker)
		unpacker_free(reader.unpacker);
	return result < 0 ? error_place(error, "%s", input_name(input)) : input_check(input, error);
}
