/* Which function a cause names, when its samples lie in the kernel. */
#include "unit.h"

#include "analysis/causes/hotspot.h"

enum { TID = 7, SAMPLES = 12 };

static const struct function upload = { 0, "upload", "app" },
			     entry = { 1, "el0t_64_sync_handler", "[kernel]", true },
			     dispatch = { 2, "invoke_syscall.constprop.0", "[kernel]", true },
			     file_write = { 3, "vfs_write", "[kernel]", true };
static const struct function leaves[] = { { 4, "__arch_copy_from_user", "[kernel]", true },
					  { 5, "fput", "[kernel]", true },
					  { 6, "mutex_lock", "[kernel]", true },
					  { 7, "kfree", "[kernel]", true } };
static const struct stack in_upload = { 0, &upload }, in_entry = { 1, &entry, &in_upload },
			  in_dispatch = { 2, &dispatch, &in_entry },
			  in_write = { 3, &file_write, &in_dispatch };

/* The samples are spread evenly over the first `count` leaves, which `caller` calls. */
static const struct function *hottest(const struct stack *caller, size_t count)
{
	const struct sampled_event timer = { "cpu-clock", WEIGHT_NS, .is_main = true,
					     .follows_time = true };
	struct stack_rules rules = { catalog_new() };
	struct lookback lookback = { .on = true };
	struct link link = link_of(LINK_CPU, NO_OWNER);
	struct stack stacks[ARRAY_SIZE(leaves)];

	for (size_t i = 0; i < ARRAY_SIZE(leaves); i++)
		stacks[i] = (struct stack){ leaves[i].id, &leaves[i], caller };
	for (size_t i = 0; i < SAMPLES; i++)
		lookback_add(&lookback, &(struct event){ .kind = EVENT_STACK,
							 .time_ns = (i + 1) * NS_PER_MS,
							 .owner = { .tid = TID },
							 .stack = { &stacks[i * count / SAMPLES],
								    &timer, 1 } });
	hotspot_find(&(struct scene){ &lookback, .rules = &rules },
		     &(struct stretch){ { 0, NS_PER_S }, TID }, 1, NULL, 0, &link);
	assert_int_equal(link.place.all_samples, SAMPLES);
	lookback_free(&lookback);
	stack_rules_free(&rules);
	catalog_free(rules.catalog);
	return link.place.function;
}

static void a_hot_kernel_function_is_named(void **state)
{
	assert_ptr_equal(hottest(&in_write, 1), &leaves[0]);
	assert_ptr_equal(hottest(&in_write, ARRAY_SIZE(leaves)), &file_write);
}

static void mixed_system_calls_go_to_the_program(void **state)
{
	assert_ptr_equal(hottest(&in_dispatch, ARRAY_SIZE(leaves)), &upload);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_hot_kernel_function_is_named),
		cmocka_unit_test(mixed_system_calls_go_to_the_program),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
