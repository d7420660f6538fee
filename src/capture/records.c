#include <inttypes.h>

#include "capture/records.h"

/* A chunk's fixed fields and the longest name of a compression. */
enum { CHUNK_HEAD_SIZE = MCAP_PREFIX_SIZE + 8 + 8 + 8 + 4 + 4 + 4 + 8 };

struct chunk {
	uint64_t unpacked_size;
	uint32_t crc;
	struct text compression;
	uint64_t packed_size;
};

static void pass(struct records *records, struct text bytes)
{
	records->crc = mcap_crc(records->crc, bytes);
	records->position += bytes.size;
	input_skip(records->input, bytes.size);
}

int records_open(struct records *records, struct input *input, struct error *error)
{
	size_t fixed = MCAP_MAGIC_SIZE + MCAP_PREFIX_SIZE;
	struct cursor cursor = { input_peek(input, fixed) };
	struct text whole, profile;
	uint64_t size;

	*records = (struct records){ .input = input, .decompressor = ZSTD_createDCtx() };
	if (!records->decompressor)
		out_of_memory();
	if (!text_is(cursor_bytes(&cursor, MCAP_MAGIC_SIZE), MCAP_MAGIC))
		return error_set(error, "this is not an MCAP file");
	size = cursor_u8(&cursor) == MCAP_HEADER ? cursor_u64(&cursor) : 0;
	whole = input_peek(input, fixed + MIN(size, 4 * KIB));
	cursor = (struct cursor){ text_after(whole, fixed) };
	profile = cursor_sized(&cursor);
	if (cursor.overrun || whole.size - fixed != size)
		return error_set(error, "the capture's header is cut short or damaged");
	if (!text_is(profile, CAPTURE_PROFILE))
		return error_set(error,
				 "this MCAP file is not a socscope capture: its profile is '%.*s'",
				 TEXT_ARGS(text_head(profile, 64)));
	pass(records, whole);
	return 0;
}

void records_close(struct records *records)
{
	ZSTD_freeDCtx(records->decompressor);
	buffer_free(&records->unpacked);
}

void records_mark_damage(struct records *records)
{
	if (!records->skipped_at)
		records->skipped_at = records->position;
}

static struct chunk read_chunk_head(struct cursor *cursor)
{
	struct chunk chunk;

	cursor_bytes(cursor, 2 * sizeof(uint64_t)); /* its times */
	chunk.unpacked_size = cursor_u64(cursor);
	chunk.crc = cursor_u32(cursor);
	chunk.compression = cursor_sized(cursor);
	chunk.packed_size = cursor_u64(cursor);
	return chunk;
}

/* Whether the front of a body agrees with the record's opcode and size. */
static bool looks_right(const struct records *records, uint8_t opcode, uint64_t size,
			struct text front)
{
	struct cursor cursor = { front };
	struct chunk chunk;

	switch (opcode) {
	case MCAP_SCHEMA:
		return text_starts(text_after(front, 2 + 4), CAPTURE_NAME_PREFIX);
	case MCAP_CHANNEL:
		return text_starts(text_after(front, 2 + 2 + 4), CAPTURE_NAME_PREFIX);
	case MCAP_MESSAGE:
		/*
		 * Other tools may rewrite a capture without chunks. In our messages the log time
		 * equals the publish time.
		 */
		cursor_bytes(&cursor, 2 + 4);
		return !records->chunked && size > 2 + 4 + 8 + 8 &&
		       text_same(cursor_bytes(&cursor, 8),
				 text_head(text_after(front, 2 + 4 + 8), 8));
	case MCAP_CHUNK:
		chunk = read_chunk_head(&cursor);
		return !cursor.overrun && chunk.packed_size &&
		       chunk.packed_size == size - (front.size - cursor.rest.size) &&
		       (text_is(chunk.compression, "zstd") || text_is(chunk.compression, "lz4") ||
			!chunk.compression.size);
	case MCAP_MESSAGE_INDEX:
		cursor_bytes(&cursor, 2);
		return size > 2 + 4 && size % 16 == 2 + 4 && cursor_u32(&cursor) == size - 2 - 4;
	case MCAP_DATA_END:
		return size == sizeof(uint32_t);
	default:
		return false;
	}
}

/* A definition has no checksum, but a damaged size shows when its fields do not fill it. */
static bool fills_its_record(uint8_t opcode, struct text body)
{
	struct cursor cursor = { text_after(body, opcode == MCAP_SCHEMA ? 2 : 4) };

	for (int field = 0; field < 3; field++)
		cursor_sized(&cursor);
	return !cursor.overrun && !cursor.rest.size;
}

/* These return 1 if the record was sound, 0 if not, or -1. */
static int open_chunk(struct records *records, struct text body, struct error *error)
{
	struct cursor cursor = { body };
	struct chunk chunk = read_chunk_head(&cursor);
	struct text contents = cursor.rest;
	bool unpacked = true;
	uint64_t stated;

	records->chunked = true;
	if (text_is(chunk.compression, "lz4"))
		return error_set(error, "its chunks are packed with lz4; socscope reads zstd");
	if (chunk.compression.size) {
		stated = zstd_stated_size(contents);
		if (stated != ZSTD_CONTENTSIZE_UNKNOWN && stated != chunk.unpacked_size)
			return 0;
		if (chunk.unpacked_size > CAPTURE_MAX_RECORD_SIZE)
			return error_set(error,
					 "the chunk at byte %" PRIu64 " unpacks to %" PRIu64
					 " MiB, past the limit of %zu MiB",
					 records->position, chunk.unpacked_size / MIB,
					 CAPTURE_MAX_RECORD_SIZE / MIB);
		contents.data = buffer_reserve(&records->unpacked, chunk.unpacked_size);
		contents.size = chunk.unpacked_size;
		unpacked = zstd_unpack(records->decompressor, cursor.rest, records->unpacked.data,
				       contents.size);
	}
	if (!unpacked || contents.size != chunk.unpacked_size ||
	    (chunk.crc && chunk.crc != mcap_crc(0, contents))) {
		records->wasted += MIN(chunk.unpacked_size, CAPTURE_MAX_RECORD_SIZE);
		return 0;
	}
	records->chunk_rest = contents;
	return 1;
}

static int use_record(struct records *records, struct mcap_record record, struct error *error)
{
	uint32_t crc;

	switch (record.opcode) {
	case MCAP_CHUNK:
		return open_chunk(records, record.body, error);
	case MCAP_DATA_END:
		crc = load_u32(record.body.data);
		records->end = !crc || records->jumped_to || crc == records->crc ? RECORDS_WHOLE
										 : RECORDS_ALTERED;
		return 1;
	case MCAP_MESSAGE:
	case MCAP_MESSAGE_INDEX:
		return 1;
	default:
		return fills_its_record(record.opcode, record.body);
	}
}

static void go_to_next_part(struct records *records)
{
	while (records->parts->end <= records->position)
		records->parts++;
	if (records->parts->begin <= records->position)
		return;
	records->jumped_to = records->position = records->parts->begin;
	input_seek(records->input, records->position);
}

/* Takes the record that starts here, or else one byte. Returns 1 with a record, 0 or -1. */
static int step(struct records *records, struct mcap_record *record, struct error *error)
{
	struct text bytes;
	uint64_t size;
	int result = 0;

	if (records->parts)
		go_to_next_part(records);
	bytes = input_peek(records->input, MCAP_PREFIX_SIZE);
	if (bytes.size < MCAP_PREFIX_SIZE) {
		records->end = RECORDS_CUT;
		return 0;
	}
	record->opcode = (uint8_t)bytes.data[0];
	size = load_u64(bytes.data + 1);
	if (size <= CAPTURE_MAX_RECORD_SIZE) {
		bytes = input_peek(records->input, MIN(MCAP_PREFIX_SIZE + size, CHUNK_HEAD_SIZE));
		if (looks_right(records, record->opcode, size,
				text_after(bytes, MCAP_PREFIX_SIZE))) {
			bytes = input_peek(records->input, MCAP_PREFIX_SIZE + size);
			record->body = text_after(bytes, MCAP_PREFIX_SIZE);
			result =
				record->body.size == size ? use_record(records, *record, error) : 0;
			records->wasted += result ? 0 : bytes.size;
		}
	}
	if (!result)
		records_mark_damage(records);
	pass(records, result ? bytes : text_head(bytes, 1));
	return result;
}

static int take_from_chunk(struct records *records, struct mcap_record *record)
{
	struct cursor cursor = { records->chunk_rest };

	record->opcode = cursor_u8(&cursor);
	record->body = cursor_bytes(&cursor, cursor_u64(&cursor));
	records->chunk_rest = cursor.rest;
	if (!cursor.overrun && record->opcode)
		return 1;
	records_mark_damage(records);
	records->wasted += records->chunk_rest.size;
	records->chunk_rest.size = 0;
	return 0;
}

static bool skip_bytes(struct input *input, uint64_t size)
{
	for (struct text part; size && (part = input_peek(input, MIN(size, 64 * KIB))).size;) {
		input_skip(input, part.size);
		size -= part.size;
	}
	return !size;
}

/*
 * Whether the summary is followed by a footer and the magic. This reads exactly that far: closing a
 * pipe earlier would fail its writer, and reading further could block.
 */
static bool reaches_footer(struct input *input)
{
	for (uint8_t opcode = 0; opcode != MCAP_FOOTER;) {
		struct cursor prefix = { input_peek(input, MCAP_PREFIX_SIZE) };
		uint64_t size;

		opcode = cursor_u8(&prefix);
		size = cursor_u64(&prefix);
		if (prefix.overrun || !opcode || size > CAPTURE_MAX_RECORD_SIZE ||
		    !skip_bytes(input, MCAP_PREFIX_SIZE + size))
			return false;
	}
	return text_is(input_peek(input, MCAP_MAGIC_SIZE), MCAP_MAGIC) &&
	       skip_bytes(input, MCAP_MAGIC_SIZE);
}

int records_next(struct records *records, struct mcap_record *record, struct error *error)
{
	while (records->end == RECORDS_OPEN) {
		int result = records->chunk_rest.size ? take_from_chunk(records, record)
						      : step(records, record, error);

		if (result < 0)
			return -1;
		if (records->wasted > 4 * CAPTURE_MAX_RECORD_SIZE + 100 * records->position)
			return error_set(error, "too damaged to read beyond byte %" PRIu64,
					 records->position);
		if (records->end == RECORDS_WHOLE || records->end == RECORDS_ALTERED) {
			records->lacks_footer = !reaches_footer(records->input);
			records->joined = input_goes_on_with(records->input, MCAP_MAGIC);
		}
		if (result && record->opcode >= MCAP_SCHEMA && record->opcode <= MCAP_MESSAGE)
			return 1;
	}
	return 0;
}
