#include "catalog/plan.h"
#include "unit.h"

enum { BLOCKS = 3 };

static bool pass_has(const struct pass *pass, size_t demand)
{
	array_each(placement, pass->placements)
		if (placement->demand == demand)
			return true;
	return false;
}

static bool filters_clash(const struct demand *a, const struct demand *b)
{
	return a->block == b->block && a->filtered && b->filtered && a->filter != b->filter;
}

static void assert_pass_keeps_the_rules(const struct plan *plan, const struct pass *pass)
{
	assert_non_null(pass->placements);
	array_each(one, pass->placements) {
		const struct demand *demand = &plan->demands[one->demand];

		assert_int_equal(one->slot < 0, !demand->block);
		if (one->slot < 0 || !demand->block)
			continue;
		assert_in_range(one->slot, 0, demand->block->slot_count - 1);
		assert_true(demand->slots & slot_bit(one->slot));
		for (const struct placement *other = pass->placements; other < one; other++) {
			const struct demand *rival = &plan->demands[other->demand];

			assert_true(rival != demand);
			assert_false(rival->block == demand->block && other->slot == one->slot);
			assert_false(filters_clash(demand, rival));
		}
	}
}

/* The judge: tries every assignment of slots. */
static bool can_seat(const struct plan *plan, const struct bundle *bundle, ptrdiff_t index,
		     int *slots)
{
	const struct demand *demand;

	if (index == arrlen(bundle->demands))
		return true;
	demand = &plan->demands[bundle->demands[index]];
	if (!demand->block)
		return can_seat(plan, bundle, index + 1, slots);
	for (slots[index] = 0; slots[index] < (int)demand->block->slot_count; slots[index]++) {
		bool fine = demand->slots & slot_bit(slots[index]);

		for (ptrdiff_t i = 0; i < index; i++) {
			const struct demand *rival = &plan->demands[bundle->demands[i]];

			fine &= !filters_clash(demand, rival) &&
				(rival->block != demand->block || slots[i] != slots[index]);
		}
		if (fine && can_seat(plan, bundle, index + 1, slots))
			return true;
	}
	return false;
}

static void assert_bundle_is_served(const struct plan *plan, const struct bundle *bundle)
{
	int slots[8] = { 0 };

	assert_int_equal(bundle->split, !can_seat(plan, bundle, 0, slots));
	array_each(demand, bundle->demands) {
		bool somewhere = false;

		array_each(pass, plan->passes)
			somewhere |= pass_has(pass, *demand);
		assert_true(bundle->split ? somewhere
					  : pass_has(&plan->passes[bundle->pass], *demand));
	}
}

static struct demand random_demand(uint64_t *seed, const struct block *blocks)
{
	struct demand demand = { &blocks[random_below(seed, BLOCKS)] };

	if (!random_below(seed, 10))
		return (struct demand){ 0 };
	if (!random_below(seed, 3))
		demand.slots = random_below(seed, slot_bit(demand.block->slot_count));
	demand.filtered = !random_below(seed, 3);
	demand.filter = random_below(seed, 3);
	return demand;
}

static void no_plan_breaks_a_slot_rule(void **state)
{
	uint64_t seed = 3;

	for (int round = 0; round < 3000; round++) {
		size_t count = 1 + random_below(&seed, 24), members[6];
		struct block blocks[BLOCKS] = { 0 };
		struct plan plan = { 0 };
		struct error error;

		for (size_t i = 0; i < BLOCKS; i++) {
			blocks[i].slot_count = 1 + random_below(&seed, 5);
			blocks[i].reserved =
				random_below(&seed, slot_bit(blocks[i].slot_count) - 1);
		}
		for (size_t i = 0; i < count; i++) {
			struct demand demand = random_demand(&seed, blocks);

			plan_add_demand(&plan, demand);
			if (demand.block && !demand.slots)
				assert_false(plan.demands[i].slots & demand.block->reserved);
		}
		for (uint64_t n = 1 + random_below(&seed, 12); n; n--) {
			for (size_t i = 0; i < ARRAY_SIZE(members); i++)
				members[i] = random_below(&seed, count);
			plan_add_bundle(&plan, members,
					1 + random_below(&seed, ARRAY_SIZE(members)));
		}
		assert_int_equal(plan_solve(&plan, &error), 0);
		array_each(pass, plan.passes)
			assert_pass_keeps_the_rules(&plan, pass);
		array_each(bundle, plan.bundles)
			assert_bundle_is_served(&plan, bundle);
		plan_free(&plan);
	}
}

static void add_lone(struct plan *plan, struct demand demand)
{
	size_t index = plan_add_demand(plan, demand);

	plan_add_bundle(plan, &index, 1);
}

static void plain_counters_fill_the_gaps_that_filters_leave(void **state)
{
	struct block ddr = { "ddr", 4, .reserved = 1 };
	struct plan plan = { 0 };
	struct error error;

	for (int i = 0; i < 29; i++)
		add_lone(&plan, (struct demand){ &ddr });
	for (int i = 0; i < 58; i++)
		add_lone(&plan, (struct demand){ &ddr, .filtered = true, .filter = i % 29 });
	assert_int_equal(plan_solve(&plan, &error), 0);
	assert_int_equal(arrlen(plan.passes), 29);
	plan_free(&plan);
}

static void a_block_with_no_open_slot_is_an_error(void **state)
{
	struct block full = { "CP", 1, .reserved = 1 };
	struct plan plan = { 0 };
	struct error error;

	add_lone(&plan, (struct demand){ &full });
	assert_int_equal(plan_solve(&plan, &error), -1);
	assert_string_equal(error.text, "CP has no usable slot");
	plan_free(&plan);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_plan_breaks_a_slot_rule),
		cmocka_unit_test(plain_counters_fill_the_gaps_that_filters_leave),
		cmocka_unit_test(a_block_with_no_open_slot_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
