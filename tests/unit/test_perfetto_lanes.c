#include "output/perfetto/lanes.h"
#include "unit.h"

struct placed {
	int64_t begin_ns;
	int64_t end_ns;
	uint64_t track;
};

static uint64_t place(struct lanes *lanes, uint64_t *last_track, int64_t begin_ns, int64_t end_ns)
{
	uint64_t *track = lanes_place(lanes, begin_ns, end_ns, true);

	if (!*track)
		*track = ++*last_track;
	return *track;
}

static void a_span_shares_the_lane_of_those_inside_it(void **state)
{
	struct lanes lanes = { 0 };
	uint64_t last = 0;

	assert_int_equal(place(&lanes, &last, 2, 4), 1);
	assert_int_equal(place(&lanes, &last, 4, 9), 1);
	assert_int_equal(place(&lanes, &last, 1, 9), 1);
	/* It would begin after its child in the file, and so take the child's end. */
	assert_int_equal(place(&lanes, &last, 1, 10), 2);
	lanes_free(&lanes);
}

static void no_two_slices_of_a_track_cross(void **state)
{
	struct placed slices[3000];
	struct lanes lanes = { 0 };
	unsigned seed = 1;
	uint64_t last = 0;

	for (struct placed *slice = slices; slice < slices + ARRAY_SIZE(slices); slice++) {
		slice->end_ns = 10 * (slice - slices) + rand_r(&seed) % 30;
		slice->begin_ns = slice->end_ns - rand_r(&seed) % (rand_r(&seed) % 300 ? 9 : 5000);
		slice->track = place(&lanes, &last, slice->begin_ns, slice->end_ns);
		for (const struct placed *earlier = slices; earlier < slice; earlier++)
			assert_true(earlier->track != slice->track ||
				    earlier->end_ns <= slice->begin_ns ||
				    (earlier->begin_ns > slice->begin_ns &&
				     earlier->end_ns <= slice->end_ns));
	}
	lanes_free(&lanes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_span_shares_the_lane_of_those_inside_it),
		cmocka_unit_test(no_two_slices_of_a_track_cross),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
