/* The time that a set of intervals covers, in bounded memory. Start from { 0 }. */
#pragma once

#include "base/util.h"

/* How far out of order, in separate busy spells, intervals may come. */
enum { INTERVAL_UNION_DEPTH = 1024 };

struct interval_union {
	struct interval {
		int64_t begin;
		int64_t end;
	} * recent; /* disjoint and in order */
	int64_t total;
	bool has_horizon;
	int64_t horizon; /* what was covered before this is forgotten */
};

/* Returns false if a part lay before the horizon, and had to be left out. */
bool interval_union_add(struct interval_union *set, int64_t begin, int64_t end);
void interval_union_free(struct interval_union *set);
