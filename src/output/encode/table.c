#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/units.h"
#include "output/encode/table.h"

enum { GUTTER = 2, NARROWEST = 10 };

static void add(struct table *table, struct text text)
{
	struct buffer visible = { 0 };

	put_visible(&visible, text);
	arrput(table->cells, arena_text(&table->arena, buffer_text(&visible)));
	buffer_free(&visible);
}

struct table table_new(const char *headings)
{
	/* With its NUL, so that a last heading may be empty. */
	struct text rest = { headings, strlen(headings) + 1 }, heading;
	struct table table = { 0 };

	while (text_take_until(&rest, '|', &heading)) {
		assert(table.column_count < TABLE_MAX_COLUMNS);
		table.optional[table.column_count] = text_take(&heading, "?");
		table.right_aligned[table.column_count++] = text_take(&heading, ">");
		add(&table, text_until_nul(heading));
	}
	return table;
}

void table_cell(struct table *table, const char *text)
{
	add(table, text_of(text ? text : "-"));
}

void table_cellf(struct table *table, const char *format, ...)
{
	va_list arguments;
	char text[1024];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	table_cell(table, text);
}

static size_t longest_word(struct text text)
{
	size_t longest = 0;

	for (struct text word; text_take_word(&text, &word);)
		longest = MAX(longest, visible_width(word));
	return longest;
}

static size_t excess_of(const struct table *table, const size_t *widths)
{
	size_t total = 0;

	for (size_t i = 0; i < table->column_count; i++)
		total += widths[i] ? GUTTER + widths[i] : 0;
	return total > PAGE_WIDTH ? total - PAGE_WIDTH : 0;
}

/*
 * Narrows the widest left-aligned columns, but none below its minimum. Returns the remaining excess
 * width.
 */
static size_t narrow(const struct table *table, size_t *widths, const size_t *floors, size_t excess)
{
	for (; excess; excess--) {
		size_t *widest = NULL;

		for (size_t i = 0; i < table->column_count; i++)
			if (!table->right_aligned[i] && widths[i] > MAX(floors[i], NARROWEST) &&
			    (!widest || widths[i] > *widest))
				widest = &widths[i];
		if (!widest)
			break;
		--*widest;
	}
	return excess;
}

/* The excess width that remains if each column is narrowed to its longest word. */
static size_t least_excess(const struct table *table, const size_t *widths, const size_t *words)
{
	size_t narrowed[TABLE_MAX_COLUMNS];

	memcpy(narrowed, widths, sizeof(narrowed));
	return narrow(table, narrowed, words, excess_of(table, widths));
}

/* A column that is left out gets the width 0. Words are split only as a last resort. */
static void measure(const struct table *table, size_t *widths)
{
	size_t words[TABLE_MAX_COLUMNS] = { 0 }, none[TABLE_MAX_COLUMNS] = { 0 };
	size_t columns = table->column_count;

	for (size_t i = columns; i < arrlenu(table->cells); i++) {
		struct text cell = text_of(table->cells[i]);

		widths[i % columns] = MAX(widths[i % columns], visible_width(cell));
		words[i % columns] = MAX(words[i % columns], longest_word(cell));
	}
	for (size_t i = 0; i < columns; i++)
		if (widths[i])
			widths[i] = MAX(widths[i], strlen(table->cells[i]));
	for (size_t i = 0; i < columns; i++)
		if (table->optional[i] && least_excess(table, widths, words))
			widths[i] = 0;
	narrow(table, widths, none, narrow(table, widths, words, excess_of(table, widths)));
}

/* As much as fits, broken at a blank if there is one. */
static struct text take_fitting(struct text *rest, size_t width)
{
	size_t size = 0, last_blank = 0;
	struct text part;

	for (; size < rest->size && width; width--) {
		size += MAX(text_utf8_length(text_after(*rest, size)), 1);
		if (size == rest->size || rest->data[size] == ' ')
			last_blank = size;
	}
	part = text_head(*rest, last_blank ? last_blank : size);
	*rest = text_trim(text_after(*rest, part.size));
	return part;
}

/* Writes one line of a row, and says whether any cell has more. */
static bool write_line(const struct table *table, const size_t *widths, struct text *cells,
		       struct buffer *out)
{
	size_t blanks = 0;
	bool more = false;

	for (size_t i = 0; i < table->column_count; i++) {
		struct text part;
		size_t padding;

		if (!widths[i])
			continue;
		part = take_fitting(&cells[i], widths[i]);
		padding = widths[i] - visible_width(part);
		blanks += GUTTER + (table->right_aligned[i] ? padding : 0);
		if (part.size) {
			buffer_fill(out, ' ', blanks);
			buffer_put_text(out, part);
			blanks = 0;
		}
		blanks += table->right_aligned[i] ? 0 : padding;
		more |= cells[i].size != 0;
	}
	return more;
}

static void write_rows(const struct table *table, struct writer *writer)
{
	size_t widths[TABLE_MAX_COLUMNS] = { 0 }, columns = table->column_count;

	measure(table, widths);
	for (size_t first = 0; first + columns <= arrlenu(table->cells); first += columns) {
		struct text cells[TABLE_MAX_COLUMNS];

		for (size_t i = 0; i < columns; i++)
			cells[i] = text_of(table->cells[first + i]);
		for (bool more = true; more;) {
			if (!first)
				writer_style(writer, STYLE_DIM);
			more = write_line(table, widths, cells, &writer->buffer);
			if (!first)
				writer_style(writer, STYLE_PLAIN);
			buffer_putc(&writer->buffer, '\n');
		}
		writer_drain(writer);
	}
}

void table_finish(struct table *table, struct writer *writer, const char *title)
{
	if (arrlenu(table->cells) > table->column_count) {
		if (title) {
			buffer_putc(&writer->buffer, '\n');
			writer_line(writer, STYLE_BOLD, "%s", title);
		}
		write_rows(table, writer);
	}
	arrfree(table->cells);
	arena_free(&table->arena);
}

void write_omitted(struct writer *writer, uint64_t rows)
{
	if (rows)
		writer_line(writer, STYLE_DIM, "  ... and %s more; -f json lists them",
			    format_count(rows).text);
}
