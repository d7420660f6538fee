/* A line of the kernel log, in any of the forms in which people save it. */
#pragma once

#include "base/buffer.h"

struct log_line {
	enum stamp_kind {
		STAMP_NONE,
		STAMP_WALL,  /* a date and time */
		STAMP_DELTA, /* since the line before, which has a date */
		STAMP_BOOT,
	} stamp;
	int64_t time_ns;
	struct text message; /* empty if the line is another program's */
};

/* Points into `scratch`, where it leaves the line without colour codes. */
struct log_line log_line_parse(struct text text, struct buffer *scratch);
