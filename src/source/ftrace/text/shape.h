/*
 * Lines of one event mostly differ only in their values. A shape is what stands between those, and
 * splits such a line several times faster than a search for labels. Start from { 0 }.
 */
#pragma once

#include "timeline/event.h"

enum { SHAPE_MAX_FIELDS = 16, SHAPE_MAX_SIZE = 256 };

struct line_shape {
	size_t count; /* 0 if it has none */
	uint8_t sizes[SHAPE_MAX_FIELDS];
	char separators[SHAPE_MAX_SIZE]; /* each is what comes before a value, its label included */
};

/* From a body, and the values of text_line_split(). A body that is not plain gives no shape. */
void shape_learn(struct line_shape *shape, struct text body, const struct field *fields,
		 size_t count);
/* The same values as text_line_split() gives, or false if the body has another shape. */
bool shape_split(const struct line_shape *shape, struct text body, struct text *values);
