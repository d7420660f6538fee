/* Messages as `dump` shows them. */
#include "source/mali_video/message.h"

static const char *const kind_names[] = {
	[MESSAGE_TEXT] = "text",
	[MESSAGE_MARKER] = "session_marker",
	[MESSAGE_FIRMWARE] = "firmware_loaded",
	[MESSAGE_SHORT] = "message",
	[MESSAGE_OTHER] = "message",
	[MESSAGE_FRAME_BUFFER] = "frame_buffer",
	[MESSAGE_BITSTREAM_BUFFER] = "bitstream_buffer",
	[MESSAGE_FLUSH] = "flush",
	[MESSAGE_FRAME_REPORT] = "frame_report",
	[MESSAGE_FATAL_ERROR] = "fatal_error",
	[MESSAGE_STREAM_ERROR] = "stream_error",
};

struct fields {
	struct field list[16];
	size_t count;
};

static void add_number(struct fields *fields, const char *name, uint64_t number)
{
	fields->list[fields->count++] = field_unsigned(name, number);
}

static void add_text(struct fields *fields, const char *name, struct text text)
{
	fields->list[fields->count++] = field_text(name, text_until_nul(text));
}

static void add_report(struct fields *fields, const struct frame_report *report)
{
	add_number(fields, "parse_start", report->stages[STAGE_PARSE].start);
	add_number(fields, "parse_end", report->stages[STAGE_PARSE].end);
	add_number(fields, "parse_core", report->stages[STAGE_PARSE].core);
	add_number(fields, "pipe_start", report->stages[STAGE_PIPE].start);
	add_number(fields, "pipe_end", report->stages[STAGE_PIPE].end);
	add_number(fields, "pipe_core", report->stages[STAGE_PIPE].core);
	add_number(fields, "bitstream_bits", report->bitstream_bits);
	add_number(fields, "bytes_read", report->bytes_read);
	add_number(fields, "bytes_written", report->bytes_written);
	add_number(fields, "afbc_bytes", report->afbc_bytes);
}

static void add_exchange(struct fields *fields, const struct message *message)
{
	static const char *const channels[] = { "message", "input", "output", "rpc" };

	add_number(fields, "protocol", message->protocol);
	if (message->channel < ARRAY_SIZE(channels))
		add_text(fields, "channel", text_of(channels[message->channel]));
	else
		add_number(fields, "channel", message->channel);
	add_text(fields, "from", text_of(message->from_firmware ? "firmware" : "driver"));
	if (message->has_code)
		add_number(fields, "code", message->code);
	if (message->has_depth)
		add_number(fields, "depth", message->depth);
	if (message->has_report)
		add_report(fields, &message->report);
	else if (message->kind == MESSAGE_FLUSH)
		add_text(fields, "port", text_of(message->port == PORT_INPUT ? "input" : "output"));
	else if (message->payload.size)
		fields->list[fields->count++] = (struct field){ text_of("payload"), FIELD_BYTES,
								.bytes = message->payload };
	if (message->kind == MESSAGE_FATAL_ERROR)
		add_text(fields, "text", text_after(message->payload, 4));
}

static void add_image_header(struct fields *fields, struct text header)
{
	add_text(fields, "description", text_head(text_after(header, 8), 56));
	add_text(fields, "part", text_head(text_after(header, 64), 8));
	add_text(fields, "version", text_head(text_after(header, 80), 16));
}

void message_emit_record(const struct outlet *outlet, int64_t time_ns,
			 const struct log_record *record, const struct message *message)
{
	struct event event = { .kind = EVENT_RECORD, .time_ns = time_ns, .owner = NO_OWNER };
	struct fields fields = { 0 };

	if (message->has_session)
		fields.list[fields.count++] =
			(struct field){ text_of("session"), FIELD_HEX, .number = message->session };
	if (record->type == LOG_TEXT) {
		add_number(&fields, "severity", record->severity);
		add_text(&fields, "text", record->body);
	} else if (record->type == LOG_FIRMWARE) {
		add_image_header(&fields, message->payload);
	} else if (message->has_session) {
		add_exchange(&fields, message);
	}
	event.record = (struct record){ kind_names[message->kind], record->wall_ns, -1, fields.list,
					fields.count };
	outlet_emit(outlet, &event);
}
