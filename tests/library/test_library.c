/* What libsocscope's header promises, and its examples do not show. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "socscope/socscope.h"

#include "../unit/unit.h"

static const char perf_log[] = "1.000000000,1.5,MiB,ddr/read/,1000,100.00,,\n"
			       "2.000000000,2.5,MiB,ddr/read/,1000,100.00,,\n";

static struct socscope_reader *open_log(struct socscope_context *context, unsigned kinds)
{
	FILE *file = tmpfile();
	struct socscope_reader *reader;
	char path[64];

	fputs(perf_log, file);
	fflush(file);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(file));
	reader = socscope_reader_open_files(context, &(const char *){ path }, 1, kinds);
	fclose(file);
	assert_non_null(reader);
	return reader;
}

static double real(const struct socscope_event *event, const char *name)
{
	return socscope_field_real(socscope_event_field(event, name));
}

static void a_file_ends_with_its_counters_sums(void **state)
{
	struct socscope_context *context = socscope_context_new(NULL);
	struct socscope_reader *reader =
		open_log(context, SOCSCOPE_EVENT_SAMPLE | SOCSCOPE_EVENT_COUNTER);
	const struct socscope_event *event;
	double sum = 0;
	size_t size;

	socscope_reader_stop(reader);
	while (socscope_reader_next(reader, &event) == 1 &&
	       socscope_event_kind(event) == SOCSCOPE_EVENT_SAMPLE)
		sum += real(event, "value");
	assert_int_equal(socscope_event_kind(event), SOCSCOPE_EVENT_COUNTER);
	assert_string_equal(socscope_event_source(event), "perf_stat");
	assert_string_equal(socscope_event_name(event), "ddr/read/");
	assert_int_equal(socscope_event_timeline(event), 0);
	assert_true(sum == 4 << 20 && real(event, "total") == sum && isnan(real(event, "mean")));
	assert_string_equal(socscope_field_text(socscope_event_field(event, "unit"), &size),
			    "bytes");
	assert_int_equal(size, 5);
	assert_int_equal(socscope_reader_next(reader, &event), 0);
	assert_int_equal(socscope_reader_next(reader, &event), 0);
	socscope_reader_close(reader);
	socscope_context_free(context);
}

static void a_missing_field_is_unknown(void **state)
{
	size_t size = 1;

	assert_int_equal(socscope_field_type(NULL), SOCSCOPE_FIELD_UNKNOWN);
	assert_string_equal(socscope_field_name(NULL), "");
	assert_true(socscope_field_integer(NULL) == SOCSCOPE_UNKNOWN);
	assert_true(isnan(socscope_field_real(NULL)));
	assert_null(socscope_field_text(NULL, &size));
	assert_int_equal(size, 0);
	assert_null(socscope_field_at(NULL, 0));
}

static void an_interval_out_of_range_is_refused(void **state)
{
	const int64_t intervals[] = { -1, 99999, INT64_MAX };
	struct socscope_context *context = socscope_context_new(NULL);

	for (size_t i = 0; i < sizeof(intervals) / sizeof(intervals[0]); i++) {
		assert_null(socscope_reader_open_live(context, NULL, NULL, intervals[i], 0));
		assert_non_null(strstr(socscope_context_error(context), "interval"));
	}
	socscope_context_free(context);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_ends_with_its_counters_sums),
		cmocka_unit_test(a_missing_field_is_unknown),
		cmocka_unit_test(an_interval_out_of_range_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
