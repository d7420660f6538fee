/* One line of the table that `perf stat` prints by default, in any locale. */
#pragma once

#include "source/text_logs/perf_row.h"

#define PERF_TABLE_HEADING "Performance counter stats for "
#define PERF_TABLE_ELAPSED "seconds time elapsed"

/*
 * A line that only goes on with the row above has no event. The row's text lies in the line or in
 * the arena, and its numbers are plain.
 */
bool perf_table_row_parse(struct text line, struct perf_row *row, struct arena *arena);
/* From the time with which a row of -I begins, if there is one; else empty. */
struct text perf_table_timed_part(struct text line);
/* The length of the run, if the line gives it; else TIME_UNKNOWN. */
int64_t perf_table_elapsed(struct text line);
