#include "unit.h"

#include "analysis/coincidences.h"

#define STEP_NS (100 * NS_PER_MS)

/* Steady DDR traffic with one peak, against one gap at 2.05 s. */
static size_t findings_with_peak_at(int peak_step)
{
	static const struct frame_stream camera = { .name = "video0" };
	static const struct series traffic = { .name = "ddr_read", .quantity = "bandwidth" };
	struct report_frame_stream stream = { &camera, .period_ns = 33e6 };
	struct report *report = xcalloc(1, sizeof(*report));
	struct coincidences coincidences = { 0 };
	size_t count;

	for (int step = 0; step < 50; step++) {
		struct sample sample = { &traffic, step * STEP_NS, step == peak_step ? 9e8 : 3e8 };

		coincidences_add(&coincidences, &(struct event){ EVENT_SAMPLE, (step + 1) * STEP_NS,
								 .sample = sample });
	}
	arrput(stream.gaps, ((struct report_gap){ .missing = 1, .time_ns = 2050 * NS_PER_MS }));
	arrput(report->frame_streams, stream);
	report->duration_ns = 50 * STEP_NS;
	coincidences_report(&coincidences, report);
	count = arrlenu(report->findings);
	array_each(finding, report->findings)
		assert_non_null(strstr(finding->text, "9.00 GB/s, against a usual 3.00 GB/s"));
	coincidences_free(&coincidences);
	report_free(report);
	return count;
}

static void a_ddr_peak_counts_only_at_the_gap(void **state)
{
	assert_int_equal(findings_with_peak_at(20), 1);
	assert_int_equal(findings_with_peak_at(10), 0);
	assert_int_equal(findings_with_peak_at(30), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(a_ddr_peak_counts_only_at_the_gap) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
