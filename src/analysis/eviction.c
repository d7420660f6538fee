#include "analysis/eviction.h"

static int stalest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->last_use != b->last_use ? ORDER(a->last_use, b->last_use)
					  : ORDER(a->index, b->index);
}

static int lightest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->weight != b->weight ? ORDER(a->weight, b->weight) : stalest_first(a, b);
}

static int highest_index_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return ORDER(b->index, a->index);
}

void choose_evicted(struct candidate *candidates)
{
	size_t count = arrlenu(candidates);

	array_sort(candidates, stalest_first);
	arrsetlen(candidates, count - count / 4);
	array_sort(candidates, lightest_first);
	arrsetlen(candidates, count / 2);
	array_sort(candidates, highest_index_first);
}
