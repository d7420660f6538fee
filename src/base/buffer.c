#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/buffer.h"

#define NO_BREAK_SPACE "\xc2\xa0"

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

void buffer_put_real(struct buffer *buffer, double value, int digits)
{
	double whole = trunc(fabs(value)), limit = 1, scale, places;
	size_t point;

	for (int i = 0; i < digits; i++)
		limit *= 10;
	for (scale = 1; scale < limit && whole * scale * 10 < limit;)
		scale *= 10;
	places = (fabs(value) - whole) * scale;
	/* Exponents, carries and near ties are left to printf. */
	if (!(whole >= 1 && whole < limit && places < scale - 0.5) ||
	    fabs(places - trunc(places) - 0.5) < scale * DBL_EPSILON) {
		buffer_printf(buffer, "%.*g", digits, value);
		return;
	}
	buffer_put_signed(buffer, (int64_t)value);
	/*
	 * Adding `scale` gives the fraction a leading 1, which keeps its zeros. The point
	 * overwrites that 1.
	 */
	point = buffer->size;
	buffer_put_decimal(buffer, (uint64_t)(scale + round(places)));
	buffer->data[point] = '.';
	while (buffer->data[buffer->size - 1] == '0')
		buffer->size--;
	buffer->size -= buffer->size == point + 1;
}

const char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = '\0';
	return buffer->data;
}

struct text plain_line(struct text line, struct buffer *scratch)
{
	char *start, *out;

	if (!line.size || (!memchr(line.data, '\033', line.size) &&
			   !memchr(line.data, '\0', line.size) && !text_find(line, NO_BREAK_SPACE)))
		return line;
	scratch->size = 0;
	start = out = buffer_reserve(scratch, line.size);
	while (line.size) {
		if (text_take(&line, "\033[")) {
			while (line.size && !isalpha((uint8_t)*line.data))
				line = text_after(line, 1);
		} else if (text_take(&line, NO_BREAK_SPACE)) {
			*out++ = ' ';
			continue;
		} else if (*line.data) {
			*out++ = *line.data;
		}
		line = text_after(line, 1);
	}
	return text_between(start, out);
}
