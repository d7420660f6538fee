#include <ctype.h>
#include <inttypes.h>

#include "source/ftrace/pages/printk.h"

struct arguments {
	const char *start;
	struct cursor cursor;
	size_t long_size;
};

void printk_formats_load(struct printk_formats *formats, struct text list, size_t long_size)
{
	struct text line;
	uint64_t address;

	formats->long_size = long_size;
	while (text_take_line(&list, &line))
		if (text_take(&line, "0x") && text_take_u64(&line, 16, &address) &&
		    text_take(&line, " : \"") && text_ends(line, "\""))
			hmput(formats->by_address, address, text_head(line, line.size - 1));
}

void printk_formats_free(struct printk_formats *formats)
{
	hmfree(formats->by_address);
}

/* The kernel aligns each argument to its size, but to four bytes at most. */
static uint64_t take_integer(struct arguments *arguments, size_t size, bool is_signed)
{
	struct cursor *cursor = &arguments->cursor;
	struct text bytes;

	if (cursor->rest.size)
		cursor_bytes(cursor,
			     -(size_t)(cursor->rest.data - arguments->start) % MIN(size, 4));
	bytes = cursor_bytes(cursor, size);
	if (!bytes.size)
		return 0;
	return is_signed ? (uint64_t)load_signed(bytes.data, size)
			 : load_unsigned(bytes.data, size);
}

/* Takes a conversion's flags, width and length. Widths are not honoured. */
static size_t take_argument_size(struct text *format, struct arguments *arguments)
{
	for (; format->size && strchr("-+ #.*0123456789", *format->data);
	     *format = text_after(*format, 1))
		if (*format->data == '*')
			take_integer(arguments, sizeof(uint32_t), true);
	if (text_take(format, "ll") || text_take(format, "L"))
		return 8;
	if (text_take(format, "l") || text_take(format, "z") || text_take(format, "t"))
		return arguments->long_size;
	return text_take(format, "hh") ? 1 : text_take(format, "h") ? 2 : 4;
}

static void expand_pointer(struct text *format, struct arguments *arguments, struct buffer *message)
{
	/* Most extensions, such as %pI4, are printed when they are logged. */
	if (format->size && isalnum((uint8_t)*format->data) && !strchr("SsFfxKe", *format->data))
		buffer_put_text(message, cursor_string(&arguments->cursor));
	else
		buffer_printf(message, "0x%" PRIx64,
			      take_integer(arguments, arguments->long_size, false));
	while (format->size && isalnum((uint8_t)*format->data))
		*format = text_after(*format, 1);
}

static void expand_conversion(struct text *format, struct arguments *arguments,
			      struct buffer *message)
{
	size_t size = take_argument_size(format, arguments);

	if (text_take(format, "d") || text_take(format, "i"))
		buffer_put_signed(message, take_integer(arguments, size, true));
	else if (text_take(format, "u"))
		buffer_put_decimal(message, take_integer(arguments, size, false));
	else if (text_take(format, "x") || text_take(format, "X"))
		buffer_printf(message, "%" PRIx64, take_integer(arguments, size, false));
	else if (text_take(format, "o"))
		buffer_printf(message, "%" PRIo64, take_integer(arguments, size, false));
	else if (text_take(format, "c"))
		buffer_putc(message, take_integer(arguments, 1, false));
	else if (text_take(format, "s"))
		buffer_put_text(message, cursor_string(&arguments->cursor));
	else if (text_take(format, "p"))
		expand_pointer(format, arguments, message);
	else if (text_take(format, "%"))
		buffer_putc(message, '%');
}

bool printk_expand(struct printk_formats *formats, uint64_t address, struct text arguments,
		   struct buffer *message)
{
	struct arguments reader = { arguments.data, { arguments }, formats->long_size };
	struct text format = hmget(formats->by_address, address);

	message->size = 0;
	if (!format.size)
		return false;
	while (format.size) {
		if (text_take(&format, "%")) {
			expand_conversion(&format, &reader, message);
		} else if (text_take(&format, "\\n") || text_take(&format, "\\t")) {
			buffer_putc(message, ' ');
		} else {
			text_take(&format, "\\");
			buffer_put_text(message, text_head(format, 1));
			format = text_after(format, 1);
		}
	}
	return !reader.cursor.overrun;
}
