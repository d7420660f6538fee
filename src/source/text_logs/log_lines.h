/* A log, one line at a time. Start from { input }. */
#pragma once

#include "base/buffer.h"
#include "base/input.h"

struct log_lines {
	struct input *input;
	size_t lookahead;  /* how much of the log `block` is to hold, if there is as much */
	struct text block; /* the lines after the current one, as far as they have been read */
	uint64_t number;
	bool unterminated; /* the current line is the last, and may be cut */
	bool ended;
	struct buffer store;
};

/* Returns 1, 0 at the end, or -1. The line is valid until the next call. */
int log_lines_next(struct log_lines *lines, struct text *line, struct error *error);
void log_lines_free(struct log_lines *lines);
