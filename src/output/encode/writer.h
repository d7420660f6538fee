/* Buffered output. Append to `buffer`, and call writer_drain() now and then in long runs. */
#pragma once

#include "base/buffer.h"

struct writer {
	struct buffer buffer;
	int fd;	     /* -1 keeps everything in the buffer */
	int failure; /* errno of the first failed write */
	bool colour;
	/* If set, is called once, before the first bytes are written. Returns 0 or an errno. */
	int (*begin)(struct writer *writer);
};

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARNING, STYLE_BAD };

/* Text output fits this many columns. */
enum { PAGE_WIDTH = 100 };

/* Returns -1 if this or any earlier write failed. */
int writer_flush(struct writer *writer);

static inline void writer_drain(struct writer *writer)
{
	if (writer->buffer.size >= 64 * KIB)
		writer_flush(writer);
}

/* Does nothing without colour. */
void writer_style(struct writer *writer, enum style style);
/* A line of our own text in one style. */
void writer_line(struct writer *writer, enum style style, const char *format, ...) PRINTF_LIKE(3);
/* Text from anywhere, made visible and wrapped to the page: after `lead`, then indented as far. */
void writer_paragraph(struct writer *writer, const char *lead, const char *text);

/* Appends text from an input, with control characters and broken UTF-8 spelled as \xNN. */
void put_visible(struct buffer *buffer, struct text text);
/* The columns that visible text takes, counting one for each character. */
size_t visible_width(struct text text);
