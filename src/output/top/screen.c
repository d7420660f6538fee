#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "output/encode/writer.h"
#include "output/top/screen.h"

/* Only the eight colours that every terminal has, on the user's own background. */
static const char *const ink_codes[] = {
	[INK_BOLD] = "1",  [INK_DIM] = "2",    [INK_HEADING] = "1;36", [INK_CALM] = "32",
	[INK_WARM] = "33", [INK_HOT] = "1;31", [INK_ACCENT] = "36",
};

/* Takes text that is safe to show, and stops at the column `limit`. */
static void put_safe(struct screen *screen, enum ink ink, struct text text, int limit)
{
	bool styled = screen->colour && ink != INK_PLAIN;

	limit = MIN(limit, screen->width);
	if (!text.size || screen->column >= limit)
		return;
	buffer_fill(&screen->text, ' ', screen->blanks);
	screen->blanks = 0;
	if (styled)
		buffer_printf(&screen->text, "\033[%sm", ink_codes[ink]);
	for (; text.size && screen->column < limit; screen->column++) {
		size_t size = MAX(text_utf8_length(text), 1);

		buffer_put_text(&screen->text,
				size > 1 && screen->ascii ? text_of("?") : text_head(text, size));
		text = text_after(text, size);
	}
	if (styled)
		buffer_puts(&screen->text, "\033[m");
}

void screen_put(struct screen *screen, enum ink ink, const char *text)
{
	struct buffer visible = { 0 };

	put_visible(&visible, text_of(text));
	put_safe(screen, ink, buffer_text(&visible), screen->width);
	buffer_free(&visible);
}

void screen_printf(struct screen *screen, enum ink ink, const char *format, ...)
{
	va_list arguments;
	char text[1024];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	screen_put(screen, ink, text);
}

void screen_skip(struct screen *screen, int columns)
{
	screen->blanks += MAX(columns, 0);
	screen->column += MAX(columns, 0);
}

void screen_cell(struct screen *screen, enum ink ink, int width, const char *text)
{
	int end = screen->column + abs(width), spare;
	struct buffer visible = { 0 };

	put_visible(&visible, text_of(text));
	spare = abs(width) - (int)visible_width(buffer_text(&visible));
	if (width > 0)
		screen_skip(screen, spare);
	put_safe(screen, ink, buffer_text(&visible), end - (spare < 0));
	if (spare < 0)
		put_safe(screen, INK_DIM, text_of(screen->ascii ? "+" : "…"), end);
	screen_skip(screen, end + 1 - screen->column);
	buffer_free(&visible);
}

void screen_end_line(struct screen *screen)
{
	buffer_putc(&screen->text, '\n');
	screen->lines++;
	screen->column = screen->blanks = 0;
}

void screen_paragraph(struct screen *screen, enum ink ink, int indent, const char *text)
{
	size_t room = MAX(screen->width - indent, 1);
	struct buffer visible = { 0 };
	struct text rest, word;

	put_visible(&visible, text_of(text));
	for (rest = buffer_text(&visible); text_take_word(&rest, &word);) {
		size_t size = MIN(word.size, room);

		/* A long path is broken between characters, so that none of it is lost. */
		while (size < word.size && (word.data[size] & 0xc0) == 0x80)
			size++;
		rest = text_between(word.data + size, text_end(rest));
		word.size = size;
		if (screen->column > indent &&
		    screen->column + 1 + (int)visible_width(word) > screen->width)
			screen_end_line(screen);
		screen_skip(screen, screen->column > indent ? 1 : indent - screen->column);
		put_safe(screen, ink, word, screen->width);
	}
	screen_end_line(screen);
	buffer_free(&visible);
}

static void put_repeated(struct screen *screen, enum ink ink, const char *glyph, int count)
{
	struct buffer run = { 0 };

	while (count-- > 0)
		buffer_puts(&run, glyph);
	put_safe(screen, ink, buffer_text(&run), screen->width);
	buffer_free(&run);
}

/*
 * Maps a share to a step from 0 to `steps`. Step 0 is only for no work, so that even a little is
 * visible.
 */
static int step_of(double share, int steps)
{
	return share > 0 ? MAX(1, (int)lround(fmin(share, 1) * steps)) : 0;
}

void screen_bar(struct screen *screen, enum ink ink, int width, double share)
{
	int end = screen->column + width + 1;
	int inside = screen->ascii ? width - 2 : width, filled = step_of(share, inside);

	if (!isnan(share) && inside > 0) {
		put_repeated(screen, INK_DIM, "[", screen->ascii);
		put_repeated(screen, ink, screen->ascii ? "#" : "■", filled);
		put_repeated(screen, INK_DIM, screen->ascii ? " " : "·", inside - filled);
		put_repeated(screen, INK_DIM, "]", screen->ascii);
	}
	screen_skip(screen, end - screen->column);
}

void screen_spark(struct screen *screen, enum ink ink, double share)
{
	static const char *const blocks[] = { "▁", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const marks[] = { "_", ".", ".", ":", "-", "=", "+", "*", "#" };
	int step = step_of(share, ARRAY_SIZE(blocks) - 1);

	if (isnan(share))
		screen_skip(screen, 1);
	else
		put_safe(screen, step ? ink : INK_DIM,
			 text_of((screen->ascii ? marks : blocks)[step]), screen->width);
}
