/* Which of a panel's rows top shows, and in what order. */
#pragma once

#include "output/top/dashboard.h"

enum top_sort { SORT_USUAL, SORT_LOAD, SORT_NAME, SORT_MEMORY, SORT_COUNT };

struct ranked {
	const struct row *row;
	double rank; /* the highest comes first */
	size_t place;
};

/* NAN if none of the last `count` values is known. */
double highest_of_last(const struct trend *history, size_t count);

/* Most of a board's masters never show any traffic, and would crowd out those that do. */
bool is_listed(const struct row *row, enum panel panel);
size_t count_listed(const struct row *rows, enum panel panel);

/* The `count` listed rows that were busiest of late, in order, as an stb_ds array to free. */
struct ranked *choose_rows(const struct row *rows, size_t count, enum panel panel,
			   enum top_sort sort);
