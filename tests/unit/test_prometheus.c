#include <math.h>
#include <stdio.h>

#include "output/report/prometheus.h"
#include "unit.h"

struct fixture {
	struct prometheus *metrics;
	struct buffer page;
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = xcalloc(1, sizeof(*fixture));

	fixture->metrics = prometheus_new();
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	prometheus_free(fixture->metrics);
	buffer_free(&fixture->page);
	free(fixture);
	return 0;
}

/* A second in which each of the series had this value. */
static void add_period(struct fixture *fixture, const struct series *series, size_t count,
		       double value)
{
	struct report report = { .duration_ns = NS_PER_S };

	for (size_t i = 0; i < count; i++)
		arrput(report.counters,
		       ((struct report_counter){ &series[i], .total = value, .mean = value }));
	prometheus_add(fixture->metrics, &report);
	arrfree(report.counters);
}

static bool page_has(struct fixture *fixture, const char *text)
{
	fixture->page.size = 0;
	prometheus_write(fixture->metrics, &fixture->page);
	return strstr(buffer_string(&fixture->page), text);
}

static void drops_add_up_by_cause_from_zero(void **state)
{
	static const struct frame_stream camera = { .name = "video0" };
	struct report_frame_stream stream = { &camera, .dropped = 3,
					      .dropped_by_cause[LINK_STORAGE] = 3 };
	struct report report = { .duration_ns = NS_PER_S };
	struct fixture *fixture = *state;

	arrput(report.frame_streams, stream);
	prometheus_add(fixture->metrics, &report);
	prometheus_add(fixture->metrics, &report);
	arrfree(report.frame_streams);
	assert_true(page_has(fixture, "by_cause_total{stream=\"video0\",cause=\"storage\"} 6\n"));
	assert_true(page_has(fixture, "by_cause_total{stream=\"video0\",cause=\"cpu\"} 0\n"));
	assert_false(page_has(fixture, "cause=\"wait\""));
}

static void a_counter_is_absent_while_unknown_and_never_falls(void **state)
{
	struct series series = { .name = "all", .quantity = "bandwidth", .unit = "bytes" };

	add_period(*state, &series, 1, 100);
	add_period(*state, &series, 1, NAN);
	assert_false(page_has(*state, "traffic"));
	add_period(*state, &series, 1, -30);
	add_period(*state, &series, 1, 5);
	assert_true(page_has(*state, "\nsocscope_traffic_bytes_total{counter=\"all\"} 105\n"));
}

static struct series process_load(const char *pid, const char *name)
{
	return (struct series){ .name = "load",
				.labels = { { "pid", pid }, { "process", name } },
				.kind = SERIES_LEVEL,
				.quantity = "load",
				.unit = "%" };
}

static void processes_are_summed_by_name_up_to_a_limit(void **state)
{
	struct series twins[] = { process_load("1", "app"), process_load("2", "app") };
	char name[16];

	add_period(*state, twins, 2, 20);
	assert_true(
		page_has(*state, "_process_load_ratio{counter=\"load\",process=\"app\"} 0.4\n"));
	for (int i = 1; i <= PROMETHEUS_MAX_PROCESSES; i++) {
		assert_false(page_has(*state, "(other)"));
		snprintf(name, sizeof(name), "job%d", i);
		twins[0] = process_load(name, name);
		add_period(*state, twins, 1, 20);
	}
	assert_true(page_has(*state, "process=\"(other)\"} 0.2\n"));
	assert_false(page_has(*state, "job"));
}

static void series_past_the_limit_are_counted(void **state)
{
	char session[16];
	struct series series = { .name = "frames", .labels = { { "session", session } } };

	for (int i = 0; i < PROMETHEUS_MAX_SERIES; i++) {
		snprintf(session, sizeof(session), "%d", i);
		add_period(*state, &series, 1, 1);
	}
	assert_false(page_has(*state, "session"));
	assert_true(page_has(*state, "\nsocscope_omitted_series 1\n"));
}

static void a_description_cannot_spoil_a_name(void **state)
{
	struct series series = {
		.name = "x",
		.labels = { { "instance", "a" }, { "my key", "b\n" }, { "My-key", "c" } },
		.kind = SERIES_LEVEL,
		.quantity = "odd one",
		.unit = "rpm"
	};

	add_period(*state, &series, 1, 7);
	assert_true(page_has(*state, "\nsocscope_level{counter=\"x\",counter_instance=\"a\","
				     "counter_my_key=\"b\\\\x0a\",counter_my_key_=\"c\","
				     "unit=\"rpm\"} 7\n"));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(drops_add_up_by_cause_from_zero, set_up, tear_down),
		TEST(a_counter_is_absent_while_unknown_and_never_falls),
		TEST(processes_are_summed_by_name_up_to_a_limit),
		TEST(series_past_the_limit_are_counted),
		TEST(a_description_cannot_spoil_a_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
