#include "unit.h"

#include "analysis/causes/pace.h"

#define PERIOD_NS (40 * NS_PER_MS)

/* Whether a run of frames that far apart, and then a gap, leaves a healthy stretch. */
static bool has_healthy_stretch(int64_t cycle_ns)
{
	static const struct frame_stream stream = { .kind = "pipeline" };
	struct frame frame = { &stream, .ready_ns = TIME_UNKNOWN, .period_ns = PERIOD_NS,
			       .continuity = CONTINUITY_COUNTED };
	struct pace pace = { 0 };

	for (int64_t i = 0; i <= 30; i++) {
		frame.gap.missing = i == 30;
		pace_add(&pace, &frame, i * cycle_ns + i % 2 * 100 * NS_PER_US);
	}
	return pace.healthy.block_frames;
}

static void frames_that_keep_up_are_healthy(void **state)
{
	assert_true(has_healthy_stretch(PERIOD_NS));
}

/* As behind a leaky queue, whose consumer is a little too slow. */
static void frames_that_all_fall_behind_are_not(void **state)
{
	assert_false(has_healthy_stretch(PERIOD_NS + NS_PER_MS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_that_keep_up_are_healthy),
		cmocka_unit_test(frames_that_all_fall_behind_are_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
