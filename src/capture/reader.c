#include <inttypes.h>
#include <stdio.h>

#include "capture/channels.h"
#include "capture/reader.h"
#include "capture/records.h"

struct capture_reader {
	struct records records;
	struct channels channels;
	const struct excerpt *excerpt;
	uint32_t next_sequence;
	uint64_t jumped_to; /* as it was at the last message */
	bool started;	    /* a packet with a time has been given */
	struct packet held; /* follows the loss that was just returned */
	bool holding;
	uint64_t unreadable; /* messages whose stream or kind is not known */
	bool damage_reported;
	bool end_reported;
	char reason[128];
};

struct capture_reader *capture_reader_new(struct input *input, const struct excerpt *excerpt,
					  struct error *error)
{
	struct capture_reader *reader = xcalloc(1, sizeof(*reader));

	if (records_open(&reader->records, input, error) == 0) {
		reader->excerpt = excerpt;
		reader->records.parts = excerpt ? excerpt->parts : NULL;
		return reader;
	}
	error_format_place(error, "%s", input_name(input));
	capture_reader_free(reader);
	return NULL;
}

void capture_reader_free(struct capture_reader *reader)
{
	if (!reader)
		return;
	records_close(&reader->records);
	channels_free(&reader->channels);
	free(reader);
}

static bool read_message(struct capture_reader *reader, struct mcap_message message,
			 struct packet *packet)
{
	static const enum packet_kind kinds[] = {
		[CAPTURE_DATA] = PACKET_DATA,
		[CAPTURE_LOSS] = PACKET_LOSS,
		[CAPTURE_NOTE] = PACKET_NOTE,
	};
	const struct channel_definition *channel =
		channels_find(&reader->channels, message.channel);
	uint8_t kind = message.flags & ~CAPTURE_UNTIMED;

	*packet = (struct packet){ .time_ns = (int64_t)message.time_ns };
	if (!channel || kind >= ARRAY_SIZE(kinds) || (kind == CAPTURE_DATA && !channel->stream))
		return false;
	packet->kind = kinds[kind];
	packet->stream = channel->stream;
	packet->origin = channel->origin;
	if (message.flags & CAPTURE_UNTIMED)
		packet->time_ns = TIME_UNKNOWN;
	if (kind == CAPTURE_LOSS)
		packet->lost = cursor_u64(&message.rest);
	packet->data = message.rest.rest;
	return !message.rest.overrun;
}

/* Of what lies outside the excerpt, only remarks pass, and the time that starts the timeline. */
static bool pass_through_excerpt(struct capture_reader *reader, struct mcap_message message,
				 struct packet *packet)
{
	bool starts = !reader->started && packet->time_ns != TIME_UNKNOWN;

	reader->started |= starts;
	if (excerpt_has(reader->excerpt, message.channel, message.time_ns))
		return true;
	if (!starts)
		packet->time_ns = TIME_UNKNOWN;
	if (packet->kind != PACKET_DATA)
		return true;
	packet->kind = PACKET_NOTE;
	packet->data = text_of("");
	return starts;
}

static struct packet damage(struct capture_reader *reader, uint64_t packets)
{
	snprintf(reader->reason, sizeof(reader->reason),
		 "packets were skipped where the capture is damaged, at byte %" PRIu64,
		 reader->records.skipped_at);
	reader->damage_reported = true;
	return packet_loss(NULL, TIME_UNKNOWN, packets, reader->reason);
}

/*
 * Messages are numbered through the whole file, so a gap in the numbers tells how many were lost.
 */
static bool take_message(struct capture_reader *reader, struct text body, struct packet *packet)
{
	struct mcap_message message = mcap_message_of(body);
	bool readable = read_message(reader, message, &reader->held);
	uint32_t missing = reader->jumped_to == reader->records.jumped_to
				   ? message.sequence - reader->next_sequence
				   : UINT32_MAX;

	if (!reader->records.skipped_at)
		missing = 0;
	reader->jumped_to = reader->records.jumped_to;
	reader->next_sequence = message.sequence + 1;
	reader->unreadable += !readable;
	if (readable && reader->excerpt)
		readable = pass_through_excerpt(reader, message, &reader->held);
	reader->holding = readable && missing;
	*packet = missing ? damage(reader, missing <= INT32_MAX ? missing : 0) : reader->held;
	reader->records.skipped_at = 0;
	return readable || missing;
}

/* Gives the losses that are known only at the end, one for each call. */
static bool take_last_loss(struct capture_reader *reader, struct packet *packet)
{
	if (reader->unreadable) {
		*packet = packet_loss(NULL, TIME_UNKNOWN, reader->unreadable,
				      "packets were skipped because their stream's definition is "
				      "damaged, or their kind is unknown");
		reader->unreadable = 0;
		reader->damage_reported = true;
		return true;
	}
	if (reader->records.joined) {
		*packet = packet_loss(NULL, TIME_UNKNOWN, 0, JOINED_FILES);
		reader->records.joined = false;
		return true;
	}
	if (reader->records.lacks_footer) {
		*packet = packet_loss(NULL, TIME_UNKNOWN, 0,
				      "the capture is cut short or damaged in its summary: that "
				      "costs no packet, but other MCAP tools may refuse the file");
		reader->records.lacks_footer = false;
		return true;
	}
	/*
	 * DataEnd's CRC is optional, so a proper end does not prove that the last chunk was
	 * readable.
	 */
	if (reader->end_reported || (reader->records.end == RECORDS_WHOLE &&
				     !(reader->records.skipped_at && reader->records.wasted)))
		return false;
	reader->end_reported = true;
	if (reader->records.end == RECORDS_CUT)
		*packet = packet_loss(NULL, TIME_UNKNOWN, 0,
				      "the capture is cut short: its recorder or a copy of it was "
				      "stopped before the end");
	else if (reader->records.skipped_at)
		*packet = damage(reader, 0);
	else if (!reader->damage_reported)
		*packet = packet_loss(NULL, TIME_UNKNOWN, 0,
				      "the capture is damaged outside its chunks: the packets are "
				      "sound, but a name or a layout may be wrong");
	else
		return false;
	return true;
}

static int define(struct capture_reader *reader, struct mcap_record record, struct error *error)
{
	int result = record.opcode == MCAP_SCHEMA
			     ? channels_add_schema(&reader->channels, record.body, error)
			     : channels_add(&reader->channels, record.body, error);

	if (!result)
		records_mark_damage(&reader->records);
	return result;
}

int capture_reader_next(struct capture_reader *reader, struct packet *packet, struct error *error)
{
	struct mcap_record record;
	int result;

	if (reader->holding) {
		reader->holding = false;
		*packet = reader->held;
		return 1;
	}
	while ((result = records_next(&reader->records, &record, error)) > 0) {
		if (record.opcode == MCAP_MESSAGE && take_message(reader, record.body, packet))
			return 1;
		if (record.opcode != MCAP_MESSAGE && define(reader, record, error) < 0)
			break;
	}
	if (result)
		return error_place(error, "%s", input_name(reader->records.input));
	return take_last_loss(reader, packet);
}
