/* A log, one line at a time. Start from { input }. */
#pragma once

#include "base/input.h"

struct log_lines {
	struct input *input;
	struct text block; /* the lines after the current one, as far as they have been read */
	uint64_t number;
	bool unterminated; /* the current line is the last, and may be cut */
};

/* Returns 1, 0 at the end, or -1. */
static inline int log_lines_next(struct log_lines *lines, struct text *line, struct error *error)
{
	while (!lines->block.size) {
		int result = input_take_lines(lines->input, &lines->block, error);

		if (result <= 0)
			return result;
	}
	lines->unterminated = !text_find(lines->block, "\n");
	lines->number++;
	return text_take_line(&lines->block, line);
}
