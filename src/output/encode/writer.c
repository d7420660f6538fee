#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/root.h"
#include "output/encode/writer.h"

int writer_flush(struct writer *writer)
{
	if (writer->fd < 0)
		return 0;
	if (writer->begin && writer->buffer.size) {
		writer->failure = writer->begin(writer);
		writer->begin = NULL;
	}
	if (!writer->failure && write_all(writer->fd, buffer_text(&writer->buffer)) < 0)
		writer->failure = errno;
	writer->buffer.size = 0;
	return writer->failure ? -1 : 0;
}

void writer_style(struct writer *writer, enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "0",   [STYLE_BOLD] = "1",     [STYLE_DIM] = "2",
		[STYLE_GOOD] = "1;32", [STYLE_WARNING] = "33", [STYLE_BAD] = "1;31",
	};

	if (writer->colour)
		buffer_printf(&writer->buffer, "\033[%sm", codes[style]);
}

void writer_line(struct writer *writer, enum style style, const char *format, ...)
{
	va_list arguments;
	char line[1024];

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	writer_style(writer, style);
	put_visible(&writer->buffer, text_of(line));
	writer_style(writer, STYLE_PLAIN);
	buffer_putc(&writer->buffer, '\n');
}

/* The length of the character at the front if a terminal may be sent it, or 0. */
static size_t printable_length(struct text text)
{
	const uint8_t *bytes = (const uint8_t *)text.data;
	size_t length = text_utf8_length(text);
	bool c1_control = length == 2 && bytes[0] == 0xc2 && bytes[1] < 0xa0;

	return bytes[0] < ' ' || bytes[0] == 0x7f || c1_control ? 0 : length;
}

/* Whether all eight bytes are printable ASCII. */
static bool is_plain_word(uint64_t word)
{
	const uint64_t ones = UINT64_MAX / 255;

	return !((word | (word + ones) | (word - ones * ' ')) & ones * 0x80);
}

/*
 * Most text is short and plain, and a dump has millions of strings. So copy whole machine words,
 * which may overlap.
 */
static bool copy_if_plain(char *to, struct text text)
{
	uint64_t word;

	if (text.size < sizeof(word)) {
		bool plain = true;

		for (size_t i = 0; i < text.size; i++)
			plain &= (uint8_t)((to[i] = text.data[i]) - ' ') < 0x7f - ' ';
		return plain;
	}
	for (size_t at = 0;; at = MIN(at + sizeof(word), text.size - sizeof(word))) {
		word = load_u64(text.data + at);
		store_u64(to + at, word);
		if (!is_plain_word(word) || at + sizeof(word) == text.size)
			return is_plain_word(word);
	}
}

OUT_OF_LINE static void put_escaped(struct buffer *buffer, struct text text)
{
	while (text.size) {
		size_t length = printable_length(text);

		if (length)
			buffer_put(buffer, text.data, length);
		else
			buffer_printf(buffer, "\\x%02x", (uint8_t)text.data[length++]);
		text = text_after(text, length);
	}
}

void put_visible(struct buffer *buffer, struct text text)
{
	if (copy_if_plain(buffer_reserve(buffer, text.size), text))
		buffer->size += text.size;
	else
		put_escaped(buffer, text);
}

size_t visible_width(struct text text)
{
	size_t width = 0;

	for (size_t i = 0; i < text.size; i++)
		width += (text.data[i] & 0xc0) != 0x80;
	return width;
}

/* Takes a word, or a number together with the unit after it. */
static bool take_unbreakable(struct text *rest, struct text *words)
{
	struct text ahead, unit;

	if (!text_take_word(rest, words))
		return false;
	ahead = *rest;
	if (is_digit(words->data[words->size - 1]) && text_take_word(&ahead, &unit) &&
	    unit.size <= 3) {
		*words = text_between(words->data, text_end(unit));
		*rest = ahead;
	}
	return true;
}

void writer_paragraph(struct writer *writer, const char *lead, const char *text)
{
	size_t indent = visible_width(text_of(lead)), column = indent;
	struct buffer visible = { 0 }, *out = &writer->buffer;
	struct text rest, words;

	put_visible(&visible, text_of(text));
	buffer_puts(out, lead);
	for (rest = buffer_text(&visible); take_unbreakable(&rest, &words);) {
		if (column > indent && column + 1 + visible_width(words) > PAGE_WIDTH) {
			buffer_putc(out, '\n');
			buffer_fill(out, ' ', column = indent);
		} else if (column > indent) {
			buffer_putc(out, ' ');
			column++;
		}
		buffer_put_text(out, words);
		column += visible_width(words);
	}
	buffer_putc(out, '\n');
	buffer_free(&visible);
}
