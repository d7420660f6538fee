#include <math.h>

#include "output/encode/csv.h"
#include "unit.h"

static void text_stays_text(void **state)
{
	static const char *const cases[][2] = {
		{ NULL, "\n" },
		{ "gpu.load", "gpu.load\n" },
		{ "a,b", "\"a,b\"\n" },
		{ "say \"hi\"", "\"say \"\"hi\"\"\"\n" },
		{ "=1+1", "'=1+1\n" },
		{ " @SUM(1,2)", "\"' @SUM(1,2)\"\n" },
		{ "\t=1\n2", "\\x09=1\\x0a2\n" },
	};
	struct buffer row = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		row.size = 0;
		csv_text(&row, cases[i][0]);
		csv_end_row(&row);
		assert_string_equal(buffer_string(&row), cases[i][1]);
	}
	buffer_free(&row);
}

static void unknown_is_empty_and_counts_are_whole(void **state)
{
	static const double values[] = { NAN, 0, -1.5, 123456789012345678.0, INFINITY, 1e30 };
	struct buffer row = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		csv_number(&row, values[i]);
	csv_end_row(&row);
	assert_string_equal(buffer_string(&row), ",0,-1.5,123456789012345680,,1e+30\n");
	buffer_free(&row);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_stays_text),
		cmocka_unit_test(unknown_is_empty_and_counts_are_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
