#include <errno.h>

#include "base/root.h"
#include "base/zstd_frames.h"
#include "capture/channels.h"
#include "capture/mcap.h"
#include "capture/writer.h"

#define CHUNK_SIZE MIB
#define COMPRESSION "zstd"
/* The index is kept in memory until the end. A capture whose index outgrows this has none. */
#define MAX_INDEX_SIZE (2 * MIB)

struct written_channel {
	struct channel_definition definition;
	uint64_t messages;
	struct buffer index; /* of its messages in the open chunk */
};

struct time_range {
	uint64_t first;
	uint64_t last;
};

#define NO_TIMES ((struct time_range){ UINT64_MAX, 0 })

struct capture_writer {
	int fd;
	int failure;
	struct buffer out; /* not yet written */
	uint64_t written;
	uint64_t limit;
	uint32_t crc; /* of all that was written */

	struct written_channel *channels;
	size_t latest_channel;
	size_t definitions_size;

	ZSTD_CCtx *compressor;
	bool hurries;
	struct buffer chunk;
	struct time_range chunk_times;
	struct buffer chunk_indexes;

	uint64_t log_time;
	struct time_range times;
	uint64_t messages;
	uint32_t chunks;
};

static uint64_t position(const struct capture_writer *writer)
{
	return writer->written + writer->out.size;
}

static int write_out(struct capture_writer *writer)
{
	if (!writer->failure && position(writer) > writer->limit)
		writer->failure = ERANGE;
	if (!writer->failure && write_all(writer->fd, buffer_text(&writer->out)) < 0)
		writer->failure = errno;
	writer->crc = mcap_crc(writer->crc, buffer_text(&writer->out));
	writer->written += writer->out.size;
	writer->out.size = 0;
	return writer->failure;
}

struct capture_writer *capture_writer_new(int fd)
{
	struct capture_writer *writer = xcalloc(1, sizeof(*writer));
	size_t record;

	writer->fd = fd;
	writer->limit = UINT64_MAX;
	writer->times = writer->chunk_times = NO_TIMES;
	writer->compressor = ZSTD_createCCtx();
	if (!writer->compressor)
		out_of_memory();
	buffer_puts(&writer->out, MCAP_MAGIC);
	record = mcap_begin(&writer->out, MCAP_HEADER);
	buffer_put_sized(&writer->out, text_of(CAPTURE_PROFILE));
	buffer_put_sized(&writer->out, text_of("socscope " SOCSCOPE_VERSION));
	mcap_end(&writer->out, record);
	return writer;
}

void capture_writer_free(struct capture_writer *writer)
{
	if (!writer)
		return;
	array_each(channel, writer->channels)
		buffer_free(&channel->index);
	arrfree(writer->channels);
	ZSTD_freeCCtx(writer->compressor);
	buffer_free(&writer->out);
	buffer_free(&writer->chunk);
	buffer_free(&writer->chunk_indexes);
	free(writer);
}

void capture_writer_limit(struct capture_writer *writer, uint64_t size)
{
	writer->limit = size;
}

void capture_writer_hurry(struct capture_writer *writer)
{
	writer->hurries = true;
}

static bool carries(const struct written_channel *channel, const struct packet *packet)
{
	return channel->definition.stream == packet->stream &&
	       channel->definition.origin == packet->origin;
}

/* Definitions are written outside the chunks, so that a damaged chunk cannot lose one. */
static struct written_channel *add_channel(struct capture_writer *writer,
					   const struct packet *packet)
{
	uint16_t id = arrlen(writer->channels) + 1;
	struct written_channel added = { { id, packet->stream, packet->origin, id } };
	size_t before = writer->out.size;

	array_each(channel, writer->channels)
		if (channel->definition.origin == packet->origin)
			added.definition.origin_number = channel->definition.origin_number;
	if (packet->stream)
		channel_put_schema(&writer->out, &added.definition);
	channel_put(&writer->out, &added.definition);
	/* A reader counts a packed layout at its full size too. */
	writer->definitions_size +=
		writer->out.size - before + (packet->stream ? packet->stream->layout.size : 0);
	if (id > CAPTURE_MAX_CHANNELS || writer->definitions_size > CAPTURE_MAX_DEFINITIONS_SIZE)
		return NULL;
	arrput(writer->channels, added);
	return &arrlast(writer->channels);
}

static struct written_channel *channel_for(struct capture_writer *writer,
					   const struct packet *packet)
{
	if (writer->channels && carries(&writer->channels[writer->latest_channel], packet))
		return &writer->channels[writer->latest_channel];
	array_each(channel, writer->channels) {
		if (carries(channel, packet)) {
			writer->latest_channel = channel - writer->channels;
			return channel;
		}
	}
	return add_channel(writer, packet);
}

static void widen(struct time_range *range, uint64_t time)
{
	*range = (struct time_range){ MIN(range->first, time), MAX(range->last, time) };
}

static void put_range(struct buffer *out, struct time_range range)
{
	buffer_put_u64(out, MIN(range.first, range.last));
	buffer_put_u64(out, range.last);
}

static void put_message(struct capture_writer *writer, uint16_t channel,
			const struct packet *packet)
{
	static const uint8_t kinds[] = {
		[PACKET_DATA] = CAPTURE_DATA,
		[PACKET_LOSS] = CAPTURE_LOSS,
		[PACKET_NOTE] = CAPTURE_NOTE,
	};
	struct buffer *chunk = &writer->chunk;
	size_t record = mcap_begin(chunk, MCAP_MESSAGE);

	buffer_put_u16(chunk, channel);
	buffer_put_u32(chunk, writer->messages++);
	buffer_put_u64(chunk, writer->log_time);
	buffer_put_u64(chunk, writer->log_time);
	buffer_putc(chunk, (char)(kinds[packet->kind] |
				  (packet->time_ns == TIME_UNKNOWN ? CAPTURE_UNTIMED : 0)));
	if (packet->kind == PACKET_LOSS)
		buffer_put_u64(chunk, packet->lost);
	buffer_put_text(chunk, packet->data);
	mcap_end(chunk, record);
}

int capture_writer_put(struct capture_writer *writer, const struct packet *packet)
{
	struct written_channel *channel;

	if (writer->failure)
		return writer->failure;
	channel = channel_for(writer, packet);
	if (!channel || packet->data.size > CAPTURE_MAX_PACKET_SIZE)
		return writer->failure = E2BIG;
	if (packet->time_ns != TIME_UNKNOWN)
		writer->log_time = packet->time_ns;
	widen(&writer->times, writer->log_time);
	widen(&writer->chunk_times, writer->log_time);
	buffer_put_u64(&channel->index, writer->log_time);
	buffer_put_u64(&channel->index, writer->chunk.size);
	channel->messages++;
	put_message(writer, channel->definition.id, packet);
	return writer->chunk.size >= CHUNK_SIZE ? capture_writer_flush(writer) : 0;
}

/* Returns the size of the packed records. */
static size_t put_chunk(struct capture_writer *writer)
{
	struct buffer *out = &writer->out;
	struct text records = buffer_text(&writer->chunk);
	size_t record = mcap_begin(out, MCAP_CHUNK), packed;

	put_range(out, writer->chunk_times);
	buffer_put_u64(out, records.size);
	buffer_put_u32(out, mcap_crc(0, records));
	buffer_put_sized(out, text_of(COMPRESSION));
	buffer_put_u64(out, 0);
	packed = (writer->hurries ? zstd_pack_in_haste : zstd_pack)(writer->compressor, records,
								    out);
	store_u64(out->data + out->size - packed - sizeof(uint64_t), packed);
	mcap_end(out, record);
	return packed;
}

/* Also lists them in `map`. */
static void put_message_indexes(struct capture_writer *writer, struct buffer *map)
{
	size_t start = mcap_begin_sized(map);

	array_each(channel, writer->channels) {
		size_t record;

		if (!channel->index.size)
			continue;
		buffer_put_u16(map, channel->definition.id);
		buffer_put_u64(map, position(writer));
		record = mcap_begin(&writer->out, MCAP_MESSAGE_INDEX);
		buffer_put_u16(&writer->out, channel->definition.id);
		buffer_put_sized(&writer->out, buffer_text(&channel->index));
		mcap_end(&writer->out, record);
		channel->index.size = 0;
	}
	mcap_end_sized(map, start);
}

static void close_chunk(struct capture_writer *writer)
{
	struct buffer *index = &writer->chunk_indexes;
	size_t record = mcap_begin(index, MCAP_CHUNK_INDEX), packed;
	uint64_t start = position(writer), end;

	packed = put_chunk(writer);
	end = position(writer);
	put_range(index, writer->chunk_times);
	buffer_put_u64(index, start);
	buffer_put_u64(index, end - start);
	put_message_indexes(writer, index);
	buffer_put_u64(index, position(writer) - end);
	buffer_put_sized(index, text_of(COMPRESSION));
	buffer_put_u64(index, packed);
	buffer_put_u64(index, writer->chunk.size);
	mcap_end(index, record);
	if (record > MAX_INDEX_SIZE)
		index->size = record;
	writer->chunks++;
	writer->chunk.size = 0;
	writer->chunk_times = NO_TIMES;
}

int capture_writer_flush(struct capture_writer *writer)
{
	if (writer->chunk.size)
		close_chunk(writer);
	return write_out(writer);
}

static void put_schemas(struct capture_writer *writer)
{
	array_each(channel, writer->channels)
		if (channel->definition.stream)
			channel_put_schema(&writer->out, &channel->definition);
}

static void put_channels(struct capture_writer *writer)
{
	array_each(channel, writer->channels)
		channel_put(&writer->out, &channel->definition);
}

static void put_chunk_indexes(struct capture_writer *writer)
{
	if (writer->chunk_indexes.size <= MAX_INDEX_SIZE)
		buffer_put_text(&writer->out, buffer_text(&writer->chunk_indexes));
}

static void put_statistics(struct capture_writer *writer)
{
	struct buffer *out = &writer->out;
	size_t record = mcap_begin(out, MCAP_STATISTICS), schemas = 0, counts;

	array_each(channel, writer->channels)
		schemas += channel->definition.stream != NULL;
	buffer_put_u64(out, writer->messages);
	buffer_put_u16(out, schemas);
	buffer_put_u32(out, arrlen(writer->channels));
	buffer_put_u32(out, 0); /* attachments */
	buffer_put_u32(out, 0); /* metadata */
	buffer_put_u32(out, writer->chunks);
	put_range(out, writer->times);
	counts = mcap_begin_sized(out);
	array_each(channel, writer->channels) {
		buffer_put_u16(out, channel->definition.id);
		buffer_put_u64(out, channel->messages);
	}
	mcap_end_sized(out, counts);
	mcap_end(out, record);
}

/* Returns the position of the Summary Offset records that end it. */
static uint64_t put_summary(struct capture_writer *writer)
{
	static const struct {
		enum mcap_opcode opcode;
		void (*put)(struct capture_writer *writer);
	} groups[] = {
		{ MCAP_SCHEMA, put_schemas },
		{ MCAP_CHANNEL, put_channels },
		{ MCAP_CHUNK_INDEX, put_chunk_indexes },
		{ MCAP_STATISTICS, put_statistics },
	};
	uint64_t edges[ARRAY_SIZE(groups) + 1] = { position(writer) };

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		groups[i].put(writer);
		edges[i + 1] = position(writer);
	}
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		size_t record;

		if (edges[i + 1] == edges[i])
			continue;
		record = mcap_begin(&writer->out, MCAP_SUMMARY_OFFSET);
		buffer_putc(&writer->out, (char)groups[i].opcode);
		buffer_put_u64(&writer->out, edges[i]);
		buffer_put_u64(&writer->out, edges[i + 1] - edges[i]);
		mcap_end(&writer->out, record);
	}
	return edges[ARRAY_SIZE(groups)];
}

int capture_writer_finish(struct capture_writer *writer)
{
	struct buffer *out = &writer->out;
	uint64_t summary, offsets;
	size_t record;

	capture_writer_flush(writer);
	record = mcap_begin(out, MCAP_DATA_END);
	buffer_put_u32(out, writer->crc);
	mcap_end(out, record);
	write_out(writer);

	summary = position(writer);
	offsets = put_summary(writer);
	record = mcap_begin(out, MCAP_FOOTER);
	buffer_put_u64(out, summary);
	buffer_put_u64(out, offsets);
	buffer_put_u32(out, 0);
	mcap_end(out, record);
	out->size -= sizeof(uint32_t);
	buffer_put_u32(out, mcap_crc(0, buffer_text(out)));
	buffer_puts(out, MCAP_MAGIC);
	return write_out(writer);
}

uint64_t capture_writer_size(const struct capture_writer *writer)
{
	return writer->written;
}
