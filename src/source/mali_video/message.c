#include "source/mali_video/message.h"
#include "base/bytes.h"

enum { CHANNEL_MESSAGE, CHANNEL_INPUT, CHANNEL_OUTPUT };
enum { MESSAGE_HEADER_SIZE = 16, REPORT_MIN_SIZE = 60, TRAILER_CODE = 16000, TRAILER_SIZE = 12 };
enum { V1_EVENT_STREAM_ERROR = 1 };
enum { V2_EVENT_CORRUPT = 1, V2_EVENT_UNSUPPORTED = 2, V2_EVENT_FRAME_REPORT = 3 };

/* Protocol 1 uses some numbers in both directions, for different things. */
struct code_set {
	uint16_t frame_buffer;
	uint16_t bitstream_buffer;
	uint16_t flush_request[PORT_COUNT];
	uint16_t flush_done[PORT_COUNT];
	uint16_t fatal_error;
	uint16_t event;
};

static const struct code_set v1_codes = { 1, 0, { 4, 5 }, { 14, 15 }, 7, 4 };
static const struct code_set v2_codes = { 3001, 3002, { 1003, 1004 }, { 2007, 2008 }, 2010, 2016 };

enum { V1_FRAME_REPORT = 3 };

static uint32_t word_at(struct text payload, size_t offset)
{
	struct cursor cursor = { text_after(payload, offset) };

	return cursor_u32(&cursor);
}

static void parse_report(struct message *message, struct text bytes)
{
	message->kind = MESSAGE_FRAME_REPORT;
	message->has_report = bytes.size >= REPORT_MIN_SIZE;
	message->report = (struct frame_report){
		.stages[STAGE_PARSE] = { word_at(bytes, 4), word_at(bytes, 8), word_at(bytes, 28) },
		.stages[STAGE_PIPE] = { word_at(bytes, 16), word_at(bytes, 20),
					word_at(bytes, 32) },
		.bitstream_bits = word_at(bytes, 36),
		.bytes_read = word_at(bytes, 48),
		.bytes_written = word_at(bytes, 52),
		.afbc_bytes = word_at(bytes, 56),
	};
}

static void parse_event(struct message *message)
{
	struct text payload = message->payload;

	if (message->protocol == 1) {
		if (word_at(payload, 4) == V1_EVENT_STREAM_ERROR && word_at(payload, 8) >> 31)
			message->kind = MESSAGE_STREAM_ERROR;
	} else if (word_at(payload, 0) == V2_EVENT_FRAME_REPORT) {
		parse_report(message, text_after(payload, 4));
	} else if (word_at(payload, 0) == V2_EVENT_CORRUPT ||
		   word_at(payload, 0) == V2_EVENT_UNSUPPORTED) {
		message->kind = MESSAGE_STREAM_ERROR;
	}
}

static void parse_control(struct message *message, const struct code_set *codes)
{
	const uint16_t *flushes = message->from_firmware ? codes->flush_done : codes->flush_request;

	for (enum port port = 0; port < PORT_COUNT; port++) {
		if (message->code == flushes[port]) {
			message->kind = MESSAGE_FLUSH;
			message->port = port;
		}
	}
	if (!message->from_firmware)
		return;
	if (message->code == codes->fatal_error)
		message->kind = MESSAGE_FATAL_ERROR;
	else if (message->code == codes->event)
		parse_event(message);
	else if (message->protocol == 1 && message->code == V1_FRAME_REPORT)
		parse_report(message, message->payload);
}

static void parse_buffer(struct message *message, const struct code_set *codes,
			 const struct log_record *record)
{
	size_t trailer_at = MESSAGE_HEADER_SIZE + ((message->payload.size + 3) & ~(size_t)3);
	struct cursor trailer = { text_after(record->body, trailer_at) };

	if (message->code == codes->frame_buffer)
		message->kind = MESSAGE_FRAME_BUFFER;
	else if (message->code == codes->bitstream_buffer)
		message->kind = MESSAGE_BITSTREAM_BUFFER;
	else
		return;
	message->port = message->channel == CHANNEL_INPUT ? PORT_INPUT : PORT_OUTPUT;
	if (record->driver != DRIVER_MV500 || cursor_u16(&trailer) != TRAILER_CODE ||
	    cursor_u16(&trailer) != TRAILER_SIZE)
		return;
	cursor_bytes(&trailer, sizeof(uint64_t));
	message->depth = cursor_u32(&trailer);
	message->has_depth = !trailer.overrun;
}

static void parse_exchange(const struct log_record *record, struct message *message)
{
	struct cursor cursor = { text_after(record->body, 1) };
	const struct code_set *codes;
	uint8_t direction;

	message->protocol = cursor_u8(&cursor);
	message->channel = cursor_u8(&cursor);
	direction = cursor_u8(&cursor);
	message->from_firmware = direction;
	message->session = cursor_u64(&cursor);
	message->has_session = !cursor.overrun;
	message->kind = cursor.overrun ? MESSAGE_SHORT : MESSAGE_OTHER;
	message->payload = cursor.rest;
	if (message->channel > CHANNEL_OUTPUT || direction > 1)
		return;
	message->code = cursor_u16(&cursor);
	message->has_code = !cursor.overrun;
	message->payload = cursor_bytes(&cursor, cursor_u16(&cursor));
	if (cursor.overrun || message->protocol < 1 || message->protocol > 3)
		return;
	codes = message->protocol == 1 ? &v1_codes : &v2_codes;
	if (message->channel == CHANNEL_MESSAGE)
		parse_control(message, codes);
	else
		parse_buffer(message, codes, record);
}

static void parse_text(struct text text, struct message *message)
{
	static const char *const markers[] = { " Session created.", " Session destroyed.",
					       " v4l2: Open device.", " Destroy session." };

	if (!text_take_u64(&text, 16, &message->session))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(markers); i++)
		message->has_session |= text_starts(text, markers[i]);
	message->kind = message->has_session ? MESSAGE_MARKER : MESSAGE_TEXT;
}

/* In mvx's records, the session field holds the address of some other object. */
static void parse_firmware(const struct log_record *record, struct message *message)
{
	struct cursor cursor = { text_after(record->body, record->driver == DRIVER_MV500 ? 8 : 0) };

	message->kind = MESSAGE_FIRMWARE;
	message->session = cursor_u64(&cursor);
	message->has_session = record->driver == DRIVER_MV500 && !cursor.overrun;
	message->payload = cursor.rest;
}

void message_parse(const struct log_record *record, struct message *message)
{
	*message = (struct message){ .kind = MESSAGE_TEXT };
	if (record->type == LOG_TEXT)
		parse_text(record->body, message);
	else if (record->type == LOG_FIRMWARE)
		parse_firmware(record, message);
	else
		parse_exchange(record, message);
}
