/* Aligned columns that fit the page. Cells may hold text from inputs. Start from table_new(). */
#pragma once

#include "base/arena.h"
#include "output/encode/writer.h"

enum { TABLE_MAX_COLUMNS = 12 };

struct table {
	size_t column_count;
	bool right_aligned[TABLE_MAX_COLUMNS];
	bool optional[TABLE_MAX_COLUMNS];
	const char **cells; /* row after row, the headings first */
	struct arena arena;
};

/*
 * Headings are parted by '|': "Engine|>Tasks|?>max". After '>' a column is right-aligned. After '?'
 * it is left out rather than have a word split, the leftmost first.
 */
struct table table_new(const char *headings);
/* Fills the next cell; rows break by themselves. NULL reads "-". */
void table_cell(struct table *table, const char *text);
void table_cellf(struct table *table, const char *format, ...) PRINTF_LIKE(2);
/*
 * Writes the table under its title, which may be NULL, and frees it. A table with no rows writes
 * nothing. Empty columns are left out, and left-aligned cells are wrapped to fit the page.
 */
void table_finish(struct table *table, struct writer *writer, const char *title);
/* Under a table that left out so many rows, if any. */
void write_omitted(struct writer *writer, uint64_t rows);
