#include <string.h>

#include "analysis/interval_union.h"

static void forget_oldest(struct interval_union *set)
{
	set->horizon = set->recent[INTERVAL_UNION_DEPTH - 1].end;
	set->has_horizon = true;
	arrdeln(set->recent, 0, INTERVAL_UNION_DEPTH);
}

bool interval_union_add(struct interval_union *set, int64_t begin, int64_t end)
{
	bool whole = begin >= end || !set->has_horizon || begin >= set->horizon;
	struct interval joined = { whole ? begin : set->horizon, end };
	size_t count = arrlenu(set->recent), first, after = count;

	if (joined.begin >= joined.end)
		return whole;
	/* It replaces those from `first` to before `after`, which it touches. */
	while (after && set->recent[after - 1].begin > joined.end)
		after--;
	for (first = after; first && set->recent[first - 1].end >= joined.begin; first--) {
		struct interval old = set->recent[first - 1];

		joined =
			(struct interval){ MIN(joined.begin, old.begin), MAX(joined.end, old.end) };
		set->total -= old.end - old.begin;
	}
	arrput(set->recent, joined);
	memmove(&set->recent[first + 1], &set->recent[after], (count - after) * sizeof(joined));
	arrsetlen(set->recent, count - (after - first) + 1);
	set->recent[first] = joined;
	set->total += joined.end - joined.begin;
	if (arrlen(set->recent) >= 2 * INTERVAL_UNION_DEPTH)
		forget_oldest(set);
	return whole;
}

void interval_union_free(struct interval_union *set)
{
	arrfree(set->recent);
	*set = (struct interval_union){ 0 };
}
