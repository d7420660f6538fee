/* Cells of RFC 4180 CSV. Each is followed by a comma; csv_end_row() removes the last one. */
#pragma once

#include "base/buffer.h"
#include "timeline/subject.h"

/* Any text, escaped so that a spreadsheet does not run it as a formula. NULL is an empty cell. */
void csv_text(struct buffer *row, const char *text);
/* What is not finite is an empty cell. */
void csv_number(struct buffer *row, double value);
void csv_integer(struct buffer *row, int64_t value);
/* "core=0;device=gpu" */
void csv_labels(struct buffer *row, const struct series *series);
void csv_end_row(struct buffer *row);
