/* The records of the log, and how to find them among damaged bytes. */
#pragma once

#include "base/text.h"

enum { LOG_HEADER_SIZE = 24, LOG_MAX_BODY = 4096 };
/* log_scan() needs this many bytes, or all there are, to be sure of its answer. */
#define LOG_LOOKAHEAD (LOG_MAX_BODY + 2 * LOG_HEADER_SIZE)

/* Each driver is known by its records' magic. */
enum log_driver { DRIVER_MV500 = 0x4d56454c, DRIVER_MVX = 0x4d56584c };

enum log_type { LOG_TEXT, LOG_MESSAGE, LOG_FIRMWARE };

struct log_record {
	enum log_driver driver;
	enum log_type type;
	uint8_t severity;
	int64_t wall_ns;
	struct text body;
	struct text bytes; /* all of it, without padding */
};

enum log_scan {
	SCAN_RECORD,
	SCAN_DAMAGE,	 /* bytes of no record, or of one that was overwritten in part */
	SCAN_UNFINISHED, /* nothing, or the start of a record; it stays in `rest` */
};

/* Removes a record or some damage from the front of `rest`. */
enum log_scan log_scan(struct text *rest, struct log_record *record);

/* A packet is the wall clock's reading at the packet's time, then records. */
struct buffer;
void log_packet_begin(struct buffer *packet, int64_t wall_ns);
void log_packet_add(struct buffer *packet, const struct log_record *record);
