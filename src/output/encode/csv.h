/* Cells of RFC 4180 CSV. Each is followed by a comma, which csv_end_row() takes back. */
#pragma once

#include "base/buffer.h"
#include "timeline/subject.h"

/* Text from anywhere, which no spreadsheet will take for a formula. NULL is an empty cell. */
void csv_text(struct buffer *row, const char *text);
/* What is not finite is an empty cell. */
void csv_number(struct buffer *row, double value);
void csv_integer(struct buffer *row, int64_t value);
/* "core=0;device=gpu" */
void csv_labels(struct buffer *row, const struct series *series);
void csv_end_row(struct buffer *row);
