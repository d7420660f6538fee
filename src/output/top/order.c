#include <math.h>

#include "catalog/engine_class.h"
#include "output/top/order.h"

enum { RECENT_PERIODS = 5 };

double highest_of_last(const struct trend *history, size_t count)
{
	double highest = NAN;

	for (size_t i = history->count - MIN(count, history->count); i < history->count; i++)
		highest = fmax(highest, history->values[i]);
	return highest;
}

static int by_rank(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return a->rank != b->rank ? ORDER(b->rank, a->rank) : ORDER(a->place, b->place);
}

static int by_name(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	int order = strverscmp(a->row->name, b->row->name);

	return order ? order : ORDER(a->place, b->place);
}

/* The engines that every SoC has come first, in a fixed order. */
static double prominence(const struct row *row, enum panel panel)
{
	static const char *const rising[] = { ENGINE_MEMORY, ENGINE_NPU, ENGINE_GPU, ENGINE_CPU };

	for (size_t i = 0; panel == PANEL_ENGINES && i < ARRAY_SIZE(rising); i++)
		if (same_string(row->engine_class, rising[i]))
			return i + 1;
	return 0;
}

bool is_listed(const struct row *row, enum panel panel)
{
	return panel != PANEL_TRAFFIC || row->aggregate ||
	       !isnan(highest_of_last(row->history, HISTORY_LENGTH));
}

struct ranked *choose_rows(const struct row *rows, size_t count, enum panel panel,
			   enum top_sort sort)
{
	bool by_load = panel == PANEL_TRAFFIC || panel == PANEL_THREADS || panel == PANEL_SPANS ||
		       panel == PANEL_PROCESSES || sort == SORT_LOAD;
	bool by_memory = sort == SORT_MEMORY && panel == PANEL_PROCESSES;
	struct ranked *chosen = NULL;

	array_each(row, rows) {
		double rank =
			by_memory ? row->memory : highest_of_last(row->history, RECENT_PERIODS);

		if (is_listed(row, panel))
			arrput(chosen, ((struct ranked){ row, fmax(rank, -1), row - rows }));
	}
	array_sort(chosen, by_rank);
	if (count < arrlenu(chosen))
		arrsetlen(chosen, count);
	array_each(entry, chosen) {
		if (panel == PANEL_TRAFFIC && entry->row->aggregate)
			entry->rank = INFINITY;
		else if (!by_memory)
			entry->rank = by_load ? fmax(entry->row->value, -1)
					      : prominence(entry->row, panel);
	}
	array_sort(chosen, sort == SORT_NAME ? by_name : by_rank);
	return chosen;
}

size_t count_listed(const struct row *rows, enum panel panel)
{
	size_t count = 0;

	array_each(row, rows)
		count += is_listed(row, panel);
	return count;
}
