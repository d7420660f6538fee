/* The streaming summaries, against the plain ways that keep everything. */
#include "unit.h"

#include <math.h>

#include "analysis/histogram.h"
#include "analysis/interval_union.h"

static int ascending(const void *a, const void *b)
{
	return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static void assert_percentile(double found, const int64_t *sorted, unsigned percent)
{
	size_t rank = (arrlenu(sorted) * percent + 99) / 100;
	double exact = sorted[rank - 1];

	assert_true(fabs(found - exact) <= 0.01 * exact);
}

static void percentiles_are_within_one_percent(void **state)
{
	uint64_t random = 1;

	for (int round = 0; round < 200; round++) {
		struct histogram histogram = { 0 };
		int64_t *values = NULL;
		struct stats stats;

		for (uint64_t count = 1 + random_below(&random, 500); count; count--) {
			int64_t value = random_next(&random) >> (1 + random_below(&random, 63));

			arrput(values, value);
			histogram_add(&histogram, value);
		}
		array_sort(values, ascending);
		stats = histogram_stats(&histogram);
		assert_percentile(stats.p50, values, 50);
		assert_percentile(stats.p95, values, 95);
		assert_percentile(stats.p99, values, 99);
		assert_true(stats.max == (double)arrlast(values));
		histogram_free(&histogram);
		arrfree(values);
	}
}

static void an_empty_histogram_is_unknown(void **state)
{
	struct histogram histogram = { 0 };

	histogram_add(&histogram, TIME_UNKNOWN);
	assert_true(isnan(histogram_stats(&histogram).mean));
}

static void a_union_covers_what_a_bitmap_does(void **state)
{
	enum { LENGTH = 200000, SCATTER = 2000, LONGEST = 12 };
	bool *covered = xcalloc(LENGTH + SCATTER + LONGEST, sizeof(*covered));
	struct interval_union set = { 0 };
	uint64_t random = 2;
	int64_t total = 0;

	for (int64_t now = 0; now < LENGTH; now += 10) {
		int64_t begin = now + random_below(&random, SCATTER);
		int64_t end = begin + random_below(&random, LONGEST);

		assert_true(interval_union_add(&set, begin, end));
		for (int64_t at = begin; at < end; at++) {
			total += !covered[at];
			covered[at] = true;
		}
		assert_int_equal(set.total, total);
	}
	assert_true(arrlen(set.recent) < 2 * INTERVAL_UNION_DEPTH);
	assert_false(interval_union_add(&set, 0, 100));
	assert_int_equal(set.total, total);
	interval_union_free(&set);
	free(covered);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_are_within_one_percent),
		cmocka_unit_test(an_empty_histogram_is_unknown),
		cmocka_unit_test(a_union_covers_what_a_bitmap_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
