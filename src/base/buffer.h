/* Bytes that grow at the end. Start from { 0 }; set `size` to 0 to use the memory again. */
#pragma once

#include "base/bytes.h"

struct buffer {
	char *data;
	size_t size;
	size_t capacity;
};

void buffer_free(struct buffer *buffer);
void buffer_grow(struct buffer *buffer, size_t room);

/* Room for `room` more bytes, which the caller fills and then adds to `size`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t room)
{
	if (!buffer->data || buffer->capacity - buffer->size < room)
		buffer_grow(buffer, room);
	return buffer->data + buffer->size;
}

static inline struct text buffer_text(const struct buffer *buffer)
{
	return (struct text){ buffer->data, buffer->size };
}

static inline void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
	if (size)
		memcpy(buffer_reserve(buffer, size), data, size);
	buffer->size += size;
}

static inline void buffer_put_text(struct buffer *buffer, struct text text)
{
	buffer_put(buffer, text.data, text.size);
}

static inline void buffer_puts(struct buffer *buffer, const char *string)
{
	buffer_put(buffer, string, strlen(string));
}

static inline void buffer_putc(struct buffer *buffer, char c)
{
	*buffer_reserve(buffer, 1) = c;
	buffer->size++;
}

/* The low `size` bytes of `value`, little-endian. */
static inline void buffer_put_unsigned(struct buffer *buffer, uint64_t value, size_t size)
{
	store_u64(buffer_reserve(buffer, sizeof(value)), value);
	buffer->size += size;
}

#define buffer_put_u16(buffer, value) buffer_put_unsigned(buffer, value, 2)
#define buffer_put_u32(buffer, value) buffer_put_unsigned(buffer, value, 4)
#define buffer_put_u64(buffer, value) buffer_put_unsigned(buffer, value, 8)

/* A u32 length, then the bytes: what cursor_sized() reads. */
void buffer_put_sized(struct buffer *buffer, struct text text);

void buffer_fill(struct buffer *buffer, char c, size_t count);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* Numbers as text, many times faster than printf. */
void buffer_put_decimal(struct buffer *buffer, uint64_t value);
void buffer_put_signed(struct buffer *buffer, int64_t value);
/* As "%.*g", with at most 15 digits. */
void buffer_put_real(struct buffer *buffer, double value, int digits);
/* The contents as a C string, valid until the next change. */
const char *buffer_string(struct buffer *buffer);

/*
 * A log's line without what terminals, serial lines and web pages add: colours and NULs go, and
 * no-break spaces become blanks. The result may lie in `scratch`.
 */
struct text plain_line(struct text line, struct buffer *scratch);
