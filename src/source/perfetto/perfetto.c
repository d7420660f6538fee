/* Perfetto's own traces: a run of packets, with no header and in no order of time. */
#include "source/perfetto/clocks.h"
#include "source/perfetto/ftrace.h"
#include "source/perfetto/own_export.h"
#include "source/perfetto/packets.h"
#include "source/translated/decoder.h"

#define PACKET_TAG "\n"
#define BLOCK_SIZE (512 * KIB)

enum { PACKETS_TO_RECOGNISE = 4 };

static bool take_packet(struct text *rest, struct text *packet)
{
	struct cursor cursor = { *rest };

	if (!text_take(&cursor.rest, PACKET_TAG))
		return false;
	*packet = cursor_delimited(&cursor);
	if (!cursor.overrun)
		*rest = cursor.rest;
	return !cursor.overrun;
}

/* Its tag is a newline, so a text may start as a trace does, but does not go on like one. */
static bool recognise(struct text head, bool whole)
{
	size_t count = 0;

	for (struct text packet; count < PACKETS_TO_RECOGNISE && take_packet(&head, &packet);) {
		if (packet.size && !packet_is_plausible(packet))
			return false;
		count += packet.size != 0;
	}
	return count == PACKETS_TO_RECOGNISE ||
	       (count && (head.size ? text_starts(head, PACKET_TAG) && count > whole : whole));
}

static bool is_result(struct text head)
{
	struct text packet;

	return take_packet(&head, &packet) && starts_own_export(packet);
}

/* How much to skip to what looks like two packets in a row, or to the last one. */
static size_t find_packet(struct text block, bool whole)
{
	size_t limit = whole ? block.size : block.size / 2;

	for (size_t at = 1; at < limit; at++) {
		struct text rest = text_after(block, at), packet;

		if (take_packet(&rest, &packet) && packet_is_plausible(packet) &&
		    (!rest.size || (take_packet(&rest, &packet) && packet_is_plausible(packet))))
			return at;
	}
	return limit;
}

static void skip_damage(struct perfetto_reader *reader, struct input *input, const char *reason)
{
	struct text block;
	size_t skipped;

	translation_lose(reader->translation, 0, reason);
	packets_interrupt(reader);
	do {
		block = input_peek(input, 2 * BLOCK_SIZE);
		skipped = find_packet(block, block.size < 2 * BLOCK_SIZE);
		input_skip(input, skipped);
	} while (skipped == BLOCK_SIZE);
}

/* For a packet that does not fit in a block. */
static void read_large_packet(struct perfetto_reader *reader, struct input *input)
{
	struct text head = input_peek(input, 1 + VARINT_MAX_SIZE), rest, packet;
	struct cursor header = { head };
	uint64_t size = text_take(&header.rest, PACKET_TAG) ? cursor_varint(&header) : UINT64_MAX;

	if (size > MAX_PACKET_SIZE) {
		skip_damage(
			reader, input,
			"a part of the file is damaged, or a packet is past the limit of 64 MiB");
		return;
	}
	rest = head = input_peek(input, head.size - header.rest.size + size);
	if (!take_packet(&rest, &packet)) {
		skip_damage(reader, input, "the file is cut short, or damaged near its end");
		return;
	}
	packet_read(reader, packet);
	input_skip(input, head.size);
}

static int read_packets(struct perfetto_reader *reader, struct input *input, struct error *error)
{
	for (struct text block; (block = input_peek(input, BLOCK_SIZE)).size;) {
		struct text rest = block;

		for (struct text packet; take_packet(&rest, &packet);)
			packet_read(reader, packet);
		if (rest.size == block.size)
			read_large_packet(reader, input);
		else
			input_skip(input, block.size - rest.size);
		if (translation_check(reader->translation, error) < 0)
			return -1;
	}
	kernel_events_finish(reader);
	return translation_check(reader->translation, error);
}

static struct importer *import(const struct context *context, struct input *input,
			       struct error *error)
{
	struct translation *translation = translation_new(context, input, "perfetto");
	struct importer *importer = NULL;
	struct perfetto_reader reader;

	perfetto_reader_open(&reader, translation);
	if (read_packets(&reader, input, error) == 0) {
		importer = translation_importer(translation, trace_clocks_name(reader.clocks));
		trace_clocks_describe(reader.clocks, &importer->provenance);
	} else {
		translation_free(translation);
	}
	perfetto_reader_close(&reader);
	return importer;
}

const struct source perfetto_source = {
	.name = "perfetto",
	.summary = "Perfetto's traces: kernel events, spans, counters, Android's frames",
	.validation =
		"real traces of Pixel phones and of Chromium, beside Perfetto's trace processor",
	.file_kinds = "Perfetto traces",
	.what_to_record = "enable linux.ftrace with sched/sched_switch and sched/sched_waking for "
			  "threads, track_event or atrace's categories for spans, and "
			  "android.surfaceflinger.frametimeline for Android's frames",
	.recognise = recognise,
	.is_result = is_result,
	.import = import,
	.decode = translated_decode,
};
