#include "analysis/trigger.h"
#include "unit.h"

static void test_a_stall_fires_once(void **state)
{
	struct frame_stream camera = { .name = "video0" };
	struct report_frame_stream frames = { .stream = &camera };
	struct trigger trigger = { .on_drop = true };
	struct report report = { 0 };
	struct firing firing;

	arrput(frames.stalls, (struct report_stall){ .time_ns = 0 });
	arrput(report.frame_streams, frames);
	assert_true(trigger_fires(&trigger, &report, &firing));
	frames.stalls[0].over = true;
	assert_false(trigger_fires(&trigger, &report, &firing));
	frames.stalls[0] = (struct report_stall){ .time_ns = NS_PER_S };
	assert_true(trigger_fires(&trigger, &report, &firing));
	assert_int_equal(firing.time_ns, NS_PER_S);
	arrfree(frames.stalls);
	arrfree(report.frame_streams);
	trigger_free(&trigger);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_stall_fires_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
