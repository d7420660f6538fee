#include <stdarg.h>
#include <stdio.h>

#include "base/buffer.h"

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

void buffer_grow(struct buffer *buffer, size_t room)
{
	buffer->capacity = MAX(buffer->size + MAX(room, 64), buffer->capacity * 2);
	buffer->data = xrealloc(buffer->data, buffer->capacity);
}

void buffer_put_sized(struct buffer *buffer, struct text text)
{
	buffer_put_u32(buffer, text.size);
	buffer_put_text(buffer, text);
}

void buffer_fill(struct buffer *buffer, char c, size_t count)
{
	memset(buffer_reserve(buffer, count), c, count);
	buffer->size += count;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	for (size_t room = 64;;) {
		char *at = buffer_reserve(buffer, room);
		va_list arguments;
		int length;

		va_start(arguments, format);
		length = vsnprintf(at, room, format, arguments);
		va_end(arguments);
		if (length < 0)
			return;
		if ((size_t)length < room) {
			buffer->size += length;
			return;
		}
		room = (size_t)length + 1;
	}
}

void buffer_put_decimal(struct buffer *buffer, uint64_t value)
{
	size_t digits = 1;
	char *at;

	for (uint64_t bound = 10; digits < 20 && value >= bound; bound *= 10)
		digits++;
	at = buffer_reserve(buffer, digits) + digits;
	buffer->size += digits;
	do
		*--at = '0' + value % 10;
	while (value /= 10);
}

void buffer_put_signed(struct buffer *buffer, int64_t value)
{
	if (value < 0)
		buffer_putc(buffer, '-');
	buffer_put_decimal(buffer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

const char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = '\0';
	return buffer->data;
}
