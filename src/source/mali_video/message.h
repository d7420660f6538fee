/* What a record says, whichever driver and firmware protocol wrote it. */
#pragma once

#include "source/mali_video/log.h"
#include "timeline/outlet.h"

enum message_kind {
	MESSAGE_TEXT,
	MESSAGE_MARKER,	  /* text that says that a session was opened or destroyed */
	MESSAGE_FIRMWARE, /* was loaded for a new session */
	MESSAGE_SHORT,	  /* too short to name its session */
	/* These pass between a session and the firmware. */
	MESSAGE_OTHER,
	MESSAGE_FRAME_BUFFER,
	MESSAGE_BITSTREAM_BUFFER,
	MESSAGE_FLUSH,
	MESSAGE_FRAME_REPORT,
	MESSAGE_FATAL_ERROR,
	MESSAGE_STREAM_ERROR,
};

enum port { PORT_INPUT, PORT_OUTPUT, PORT_COUNT };
enum stage { STAGE_PARSE, STAGE_PIPE, STAGE_COUNT };

struct frame_report {
	struct stage_times {
		uint32_t start; /* in ticks, which wrap */
		uint32_t end;
		uint32_t core;
	} stages[STAGE_COUNT];
	uint32_t bitstream_bits;
	uint32_t bytes_read;
	uint32_t bytes_written;
	uint32_t afbc_bytes;
};

struct message {
	enum message_kind kind;
	bool has_session;
	uint64_t session; /* a kernel address */
	uint8_t protocol;
	uint8_t channel;
	bool from_firmware;
	bool has_code;
	uint16_t code;
	struct text payload;
	enum port port; /* of a buffer or a flush */
	bool has_depth;
	uint32_t depth; /* of the port's queue after this buffer */
	bool has_report;
	struct frame_report report;
};

void message_parse(const struct log_record *record, struct message *message);
void message_emit_record(const struct outlet *outlet, int64_t time_ns,
			 const struct log_record *record, const struct message *message);
