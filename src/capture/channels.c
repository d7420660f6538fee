#include <inttypes.h>
#include <stdio.h>

#include "base/zstd_frames.h"
#include "capture/channels.h"
#include "capture/mcap.h"

#define MAX_TICK_RATE UINT64_C(10000000000)
/* Smaller layouts are not compressed, so that other tools can read them. */
#define MIN_PACKED_LAYOUT_SIZE (64 * KIB)

struct stored_schema {
	uint16_t id;
	const char *encoding;
	struct text layout;
};

struct stored_origin {
	uint64_t number;
	struct origin *origin;
};

/* MCAP's strings must be UTF-8, but names from inputs can be any bytes. Invalid ones become %XX. */
static void put_escaped(struct buffer *out, const char *string)
{
	for (struct text rest = text_of(string); rest.size;) {
		size_t length = rest.data[0] == '%' ? 0 : text_utf8_length(rest);

		if (length)
			buffer_put(out, rest.data, length);
		else
			buffer_printf(out, "%%%02X", (uint8_t)rest.data[length++]);
		rest = text_after(rest, length);
	}
}

static const char *unescape(struct arena *arena, struct text text)
{
	char *string = arena_alloc(arena, text.size + 1), *end = string;

	for (; text.size; text = text_after(text, 1)) {
		struct text digits = text_head(text_after(text, 1), 2);
		uint64_t byte;

		*end++ = text.data[0];
		if (text.data[0] == '%' && digits.size == 2 && text_take_u64(&digits, 16, &byte) &&
		    !digits.size) {
			end[-1] = (char)byte;
			text = text_after(text, 2);
		}
	}
	return string;
}

static void put_string(struct buffer *out, const char *string)
{
	size_t start = mcap_begin_sized(out);

	put_escaped(out, string);
	mcap_end_sized(out, start);
}

static void put_name(struct buffer *out, const struct stream *stream)
{
	char *name = stream ? xasprintf(CAPTURE_NAME_PREFIX "%s/%s", stream->source,
					empty_if_null(stream->name))
			    : xstrdup(CAPTURE_NAME_PREFIX "remarks");

	put_string(out, name);
	free(name);
}

static void put_entry(struct buffer *out, const char *key, const char *value)
{
	if (!value)
		return;
	put_string(out, key);
	put_string(out, value);
}

static void put_number_entry(struct buffer *out, const char *key, uint64_t value)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRIu64, value);
	put_entry(out, key, digits);
}

static void put_packed_layout(struct buffer *out, const struct stream *stream)
{
	ZSTD_CCtx *compressor = ZSTD_createCCtx();
	size_t start = mcap_begin_sized(out);

	if (!compressor)
		out_of_memory();
	put_escaped(out, stream->encoding);
	buffer_puts(out, CAPTURE_PACKED_SUFFIX);
	mcap_end_sized(out, start);
	start = mcap_begin_sized(out);
	zstd_pack(compressor, stream->layout, out);
	mcap_end_sized(out, start);
	ZSTD_freeCCtx(compressor);
}

void channel_put_schema(struct buffer *out, const struct channel_definition *channel)
{
	size_t record = mcap_begin(out, MCAP_SCHEMA);

	buffer_put_u16(out, channel->id);
	put_name(out, channel->stream);
	if (channel->stream->layout.size >= MIN_PACKED_LAYOUT_SIZE) {
		put_packed_layout(out, channel->stream);
	} else {
		put_string(out, channel->stream->encoding);
		buffer_put_sized(out, channel->stream->layout);
	}
	mcap_end(out, record);
}

void channel_put(struct buffer *out, const struct channel_definition *channel)
{
	const struct stream *stream = channel->stream;
	size_t record = mcap_begin(out, MCAP_CHANNEL), metadata;

	buffer_put_u16(out, channel->id);
	buffer_put_u16(out, stream ? channel->id : 0);
	put_name(out, stream);
	put_string(out, CAPTURE_MESSAGE_ENCODING);
	metadata = mcap_begin_sized(out);
	if (stream) {
		put_entry(out, "source", stream->source);
		put_entry(out, "name", stream->name);
		put_entry(out, "clock", stream->clock);
		put_entry(out, "timebase", stream->timebase);
		put_number_entry(out, "tick_rate", stream->tick_rate);
	}
	if (stream && stream->host_clock) {
		put_entry(out, "host_clock", stream->host_clock);
		put_number_entry(out, "offset_ns", stream->offset_ns);
	}
	if (channel->origin) {
		put_number_entry(out, "input", channel->origin_number);
		put_entry(out, "input_name", channel->origin->name);
		put_entry(out, "input_source", channel->origin->source);
	}
	mcap_end_sized(out, metadata);
	mcap_end(out, record);
}

void channels_free(struct channels *channels)
{
	arrfree(channels->schemas);
	arrfree(channels->defined);
	arrfree(channels->origins);
	arena_free(&channels->arena);
}

static int make_room(struct channels *channels, size_t size, struct error *error)
{
	channels->size += size;
	if (++channels->count > 2 * (size_t)CAPTURE_MAX_CHANNELS ||
	    channels->size > CAPTURE_MAX_DEFINITIONS_SIZE)
		return error_set(error,
				 "past the limit of %d streams, or of %zu MiB for their layouts",
				 CAPTURE_MAX_CHANNELS, CAPTURE_MAX_DEFINITIONS_SIZE / MIB);
	return 0;
}

static const struct stored_schema *find_schema(const struct channels *channels, uint16_t id)
{
	array_each(schema, channels->schemas)
		if (schema->id == id)
			return schema;
	return NULL;
}

static int unpack_layout(struct channels *channels, size_t record_size, struct text packed,
			 struct text *layout, struct error *error)
{
	uint64_t size = zstd_stated_size(packed);
	ZSTD_DCtx *decompressor;
	char *data;
	bool sound;

	/* This also refuses ZSTD_CONTENTSIZE_ERROR and ZSTD_CONTENTSIZE_UNKNOWN, which are huge. */
	if (size > CAPTURE_MAX_DEFINITIONS_SIZE)
		return 0;
	if (make_room(channels, record_size + size, error) < 0)
		return -1;
	data = arena_alloc(&channels->arena, size + 1);
	*layout = (struct text){ data, size };
	decompressor = ZSTD_createDCtx();
	if (!decompressor)
		out_of_memory();
	sound = zstd_unpack(decompressor, packed, data, size);
	ZSTD_freeDCtx(decompressor);
	return sound;
}

int channels_add_schema(struct channels *channels, struct text body, struct error *error)
{
	struct cursor cursor = { body };
	struct stored_schema schema = { cursor_u16(&cursor) };
	struct text encoding, layout;

	cursor_sized(&cursor); /* the name, which is for other readers */
	encoding = cursor_sized(&cursor);
	layout = cursor_sized(&cursor);
	if (cursor.overrun || !schema.id)
		return 0;
	if (find_schema(channels, schema.id))
		return 1;
	if (text_ends(encoding, CAPTURE_PACKED_SUFFIX)) {
		int result = unpack_layout(channels, body.size, layout, &schema.layout, error);

		if (result <= 0)
			return result;
		encoding.size -= strlen(CAPTURE_PACKED_SUFFIX);
	} else {
		if (make_room(channels, body.size, error) < 0)
			return -1;
		schema.layout = (struct text){ arena_text(&channels->arena, layout), layout.size };
	}
	schema.encoding = unescape(&channels->arena, encoding);
	arrput(channels->schemas, schema);
	return 1;
}

/* Its `data` is NULL if there is no such key. */
static struct text entry(struct text map, const char *key)
{
	for (struct cursor cursor = { map }; cursor.rest.size;) {
		struct text name = cursor_sized(&cursor), value = cursor_sized(&cursor);

		if (text_is(name, key))
			return value;
	}
	return (struct text){ 0 };
}

static const char *string_entry(struct channels *channels, struct text map, const char *key,
				const char *otherwise)
{
	struct text value = entry(map, key);

	return value.data ? unescape(&channels->arena, value) : otherwise;
}

static const struct stream *read_stream(struct channels *channels,
					const struct stored_schema *schema, struct text map)
{
	struct stream stream = {
		.source = string_entry(channels, map, "source", NULL),
		.encoding = schema->encoding,
		.name = string_entry(channels, map, "name", ""),
		.clock = string_entry(channels, map, "clock", NULL),
		.timebase = string_entry(channels, map, "timebase", NULL),
		.layout = schema->layout,
		.host_clock = string_entry(channels, map, "host_clock", NULL),
	};
	uint64_t offset_ns;

	if (!stream.source || !stream.clock ||
	    !text_to_u64(entry(map, "tick_rate"), &stream.tick_rate) ||
	    stream.tick_rate > MAX_TICK_RATE)
		return NULL;
	if (stream.host_clock && text_to_u64(entry(map, "offset_ns"), &offset_ns))
		stream.offset_ns = time_offset(offset_ns);
	return arena_copy(&channels->arena, &stream, sizeof(stream));
}

static const struct origin *read_origin(struct channels *channels, struct text map)
{
	struct stored_origin added;

	if (!text_to_u64(entry(map, "input"), &added.number))
		return NULL;
	array_each(known, channels->origins)
		if (known->number == added.number)
			return known->origin;
	added.origin = arena_alloc(&channels->arena, sizeof(*added.origin));
	added.origin->name = string_entry(channels, map, "input_name", "?");
	added.origin->source = string_entry(channels, map, "input_source", "capture");
	arrput(channels->origins, added);
	return added.origin;
}

int channels_add(struct channels *channels, struct text body, struct error *error)
{
	struct cursor cursor = { body };
	struct channel_definition channel = { cursor_u16(&cursor) };
	uint16_t schema_id = cursor_u16(&cursor);
	const struct stored_schema *schema = find_schema(channels, schema_id);
	struct text encoding, map;

	cursor_sized(&cursor); /* the topic, which is for other readers */
	encoding = cursor_sized(&cursor);
	map = cursor_sized(&cursor);
	if (cursor.overrun || !channel.id || (schema_id && !schema))
		return 0;
	if (channels_find(channels, channel.id))
		return 1;
	if (!text_is(encoding, CAPTURE_MESSAGE_ENCODING))
		return error_set(error,
				 "the encoding '%.*s' is unknown; a newer socscope may read it",
				 TEXT_ARGS(text_head(encoding, 64)));
	if (make_room(channels, body.size, error) < 0)
		return -1;
	channel.stream = schema ? read_stream(channels, schema, map) : NULL;
	if (schema && !channel.stream)
		return 0;
	channel.origin = read_origin(channels, map);
	while (arrlen(channels->defined) <= channel.id)
		arrput(channels->defined, (struct channel_definition){ 0 });
	channels->defined[channel.id] = channel;
	return 1;
}

const struct channel_definition *channels_find(const struct channels *channels, uint16_t id)
{
	return id < arrlen(channels->defined) && channels->defined[id].id ? &channels->defined[id]
									  : NULL;
}
