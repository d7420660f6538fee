#include "timeline/sorter.h"
#include "unit.h"

struct rig {
	struct system_consumer consumer;
	struct sorter *sorter;
	int32_t *marks; /* of the events that came out */
	int64_t last_ns;
};

static void consume(struct system_consumer *consumer, const struct system_event *event)
{
	struct rig *rig = container_of(consumer, struct rig, consumer);

	assert_true(event->time_ns >= rig->last_ns);
	rig->last_ns = event->time_ns;
	arrput(rig->marks, event->cpu);
}

static int set_up(void **state)
{
	struct rig *rig = *state = xcalloc(1, sizeof(*rig));

	rig->consumer.consume = consume;
	rig->sorter = sorter_new(&rig->consumer);
	sorter_add_stream(rig->sorter);
	return 0;
}

static int tear_down(void **state)
{
	struct rig *rig = *state;

	sorter_free(rig->sorter);
	arrfree(rig->marks);
	free(rig);
	return 0;
}

static void push(struct rig *rig, int64_t time_ns, int32_t mark)
{
	sorter_push(rig->sorter, time_ns)->cpu = mark;
}

static void the_slowest_stream_holds_the_others_back(void **state)
{
	struct rig *rig = *state;
	size_t second = sorter_add_stream(rig->sorter);

	push(rig, 10, 1);
	push(rig, 30, 4);
	sorter_advance(rig->sorter, 0, 40);
	assert_int_equal(arrlen(rig->marks), 0);
	push(rig, 10, 2);
	push(rig, 20, 3);
	sorter_advance(rig->sorter, second, 25);
	assert_int_equal(arrlen(rig->marks), 3);
	assert_int_equal(sorter_now(rig->sorter), 25);
	sorter_finish(rig->sorter);
	assert_memory_equal(rig->marks, ((int32_t[]){ 1, 2, 3, 4 }), 4 * sizeof(int32_t));
	assert_int_equal(sorter_now(rig->sorter), 40);
}

static void it_is_bounded_and_loses_nothing(void **state)
{
	struct rig *rig = *state;
	const int32_t count = 3 * SORTER_MAX_EVENTS;

	for (int32_t i = 0; i < count; i++) {
		push(rig, i ^ 1, i ^ 1);
		assert_true(i - arrlen(rig->marks) < SORTER_MAX_EVENTS);
	}
	push(rig, 5, -1); /* far too late */
	sorter_finish(rig->sorter);
	assert_int_equal(arrlen(rig->marks), count + 1);
	assert_int_equal(arrlast(rig->marks), count - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(the_slowest_stream_holds_the_others_back, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(it_is_bounded_and_loses_nothing, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
