/* The sums of functions, and folded stacks, on samples that no real program would give. */
#include "unit.h"

#include "analysis/causes/causes.h"
#include "analysis/profile.h"
#include "catalog/catalog.h"
#include "output/profile/folded.h"

static const struct function entry = { 0, "main", "app" }, descend = { 1, "descend", "app" },
			     nameless = { 2, NULL, "libz.so.1" };
static const struct stack in_main = { 0, &entry }, once = { 1, &descend, &in_main },
			  twice = { 2, &descend, &once }, in_library = { 3, &nameless, &twice };

static const struct sampled_event timer = { "cpu-clock", WEIGHT_NS, .is_main = true };

static void assert_function(const struct report_function *row, const struct function *function,
			    uint64_t self, uint64_t total)
{
	assert_ptr_equal(row->function, function);
	assert_int_equal(row->self.samples, self);
	assert_int_equal(row->total.samples, total);
}

static void recursion_counts_once(void **state)
{
	const struct stack *stacks[] = { &twice, &twice, &once, &in_library, &in_main };
	struct report *report = xcalloc(1, sizeof(*report));
	struct profile profile = { 0 };

	profile_add(&profile, &(struct event){ .stack = { &in_library, &timer, 1 } });
	profile_restart(&profile);
	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++)
		profile_add(&profile, &(struct event){ .stack = { stacks[i], &timer, 1 } });
	profile_report(&profile, report);
	assert_int_equal(report->profiles->all.samples, 5);
	assert_int_equal(arrlen(report->profiles->functions), 3);
	assert_function(&report->profiles->functions[0], &descend, 3, 4);
	assert_function(&report->profiles->functions[1], &entry, 1, 5);
	assert_function(&report->profiles->functions[2], &nameless, 1, 1);
	profile_restart(&profile);
	report_free(report);
}

struct rig {
	struct context context;
	struct pipeline *pipeline;
	struct writer writer;
	struct folded folded;
};

static int set_up(void **state)
{
	struct rig *rig = *state = xcalloc(1, sizeof(*rig));

	rig->writer.fd = -1;
	rig->context.catalog = catalog_new();
	rig->pipeline = pipeline_new(&rig->context, FILTER_NONE, causes_new(&rig->context));
	folded_begin(&rig->folded, rig->pipeline, NULL, &rig->writer);
	return 0;
}

static int tear_down(void **state)
{
	struct rig *rig = *state;

	pipeline_free(rig->pipeline);
	catalog_free(rig->context.catalog);
	buffer_free(&rig->writer.buffer);
	free(rig);
	return 0;
}

static void sample(struct rig *rig, int64_t tid, const char *thread, const struct stack *stack)
{
	struct consumer *consumer = &rig->folded.counts.consumer;

	consumer->consume(consumer, &(struct event){ EVENT_STACK, .owner = { 1, tid, thread },
						     .stack = { stack, &timer, 1 } });
}

static void threads_of_one_name_share_lines(void **state)
{
	static const char worker[] = "worker";
	struct rig *rig = *state;

	sample(rig, 2, worker, &in_library);
	sample(rig, 3, worker, &in_library);
	sample(rig, 4, NULL, NULL);
	folded_end(&rig->folded);
	assert_string_equal(buffer_string(&rig->writer.buffer),
			    "worker;main;descend;descend;[libz.so.1] 2\n[unknown];[unknown] 1\n");
}

static void names_cannot_add_lines_calls_or_counts(void **state)
{
	static const struct function odd = { 0, "f(int, char);g\n\033 99" };
	struct rig *rig = *state;

	sample(rig, 2, "a;b 7\nc", &(struct stack){ 0, &odd });
	folded_end(&rig->folded);
	assert_string_equal(buffer_string(&rig->writer.buffer),
			    "a:b_7\\x0ac;f(int, char):g\\x0a\\x1b_99 1\n");
}

static void many_stacks_are_written_early_and_none_is_lost(void **state)
{
	enum { COUNT = 100000 };
	struct stack *stacks = xcalloc(COUNT, sizeof(*stacks));
	struct rig *rig = *state;

	for (uint32_t i = 0; i < COUNT; i++) {
		stacks[i] = (struct stack){ i, &entry };
		sample(rig, 2, "t", &stacks[i]);
	}
	assert_true(rig->writer.buffer.size > 0);
	folded_end(&rig->folded);
	assert_int_equal(rig->writer.buffer.size, COUNT * strlen("t;main 1\n"));
	free(stacks);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recursion_counts_once),
		cmocka_unit_test_setup_teardown(threads_of_one_name_share_lines, set_up, tear_down),
		cmocka_unit_test_setup_teardown(names_cannot_add_lines_calls_or_counts, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(many_stacks_are_written_early_and_none_is_lost,
						set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
