/* Bundles are packed hardest first; within a pass, slots are found by bipartite matching. */
#include "catalog/plan.h"

/* Which demand has each of a block's slots during one pass. */
struct slot_table {
	uint64_t taken;
	uint16_t holders[BLOCK_MAX_SLOTS];
	bool filtered;
	uint64_t filter;
};

struct block_tables {
	const struct block *key;
	struct slot_table *value; /* by pass, as far as the last that uses the block */
};

struct solver {
	struct plan *plan;
	struct block_tables *blocks;
	struct trial {
		const struct block *block;
		struct slot_table table;
	} * trials;
};

size_t plan_add_demand(struct plan *plan, struct demand demand)
{
	if (demand.block && !demand.slots)
		demand.slots = block_open_slots(demand.block);
	arrput(plan->demands, demand);
	return arrlenu(plan->demands) - 1;
}

size_t plan_add_bundle(struct plan *plan, const size_t *demands, size_t count)
{
	struct bundle bundle = { 0 };

	for (size_t i = 0; i < count; i++) {
		bool repeated = false;

		array_each(earlier, bundle.demands)
			repeated |= *earlier == demands[i];
		if (!repeated)
			arrput(bundle.demands, demands[i]);
	}
	arrput(plan->bundles, bundle);
	return arrlenu(plan->bundles) - 1;
}

void plan_free(struct plan *plan)
{
	array_each(bundle, plan->bundles)
		arrfree(bundle->demands);
	array_each(pass, plan->passes)
		arrfree(pass->placements);
	arrfree(plan->demands);
	arrfree(plan->bundles);
	arrfree(plan->passes);
}

static bool table_holds(const struct slot_table *table, size_t demand)
{
	for (uint64_t slots = table->taken; slots; slots &= slots - 1)
		if (table->holders[__builtin_ctzll(slots)] == demand)
			return true;
	return false;
}

/* Takes a free slot, or moves another demand to make one free. */
static bool table_assign(struct slot_table *table, const struct demand *demands, size_t demand,
			 uint64_t *tried)
{
	uint64_t untried, free_slots = demands[demand].slots & ~table->taken;

	while ((untried = free_slots ? free_slots : demands[demand].slots & ~*tried)) {
		unsigned slot = __builtin_ctzll(untried);

		*tried |= slot_bit(slot);
		if (free_slots || table_assign(table, demands, table->holders[slot], tried)) {
			table->taken |= slot_bit(slot);
			table->holders[slot] = demand;
			return true;
		}
	}
	return false;
}

static bool table_add(struct slot_table *table, const struct demand *demands, size_t index)
{
	const struct demand *demand = &demands[index];
	uint64_t tried = 0;

	if (demand->filtered) {
		if (table->filtered && table->filter != demand->filter)
			return false;
		table->filtered = true;
		table->filter = demand->filter;
	}
	return table_assign(table, demands, index, &tried);
}

static struct slot_table *trial_table(struct solver *solver, const struct block *block, size_t pass)
{
	struct slot_table *tables = hmget(solver->blocks, block);
	struct trial added = { block };

	array_each(trial, solver->trials)
		if (trial->block == block)
			return &trial->table;
	if (pass < arrlenu(tables))
		added.table = tables[pass];
	arrput(solver->trials, added);
	return &arrlast(solver->trials).table;
}

/* Tries the demands on copies of the pass's slot tables. Returns how many slots they take, or -1.
 */
static int try_pass(struct solver *solver, const size_t *demands, size_t count, size_t pass)
{
	int cost = 0;

	arrfree(solver->trials);
	for (size_t i = 0; i < count; i++) {
		const struct block *block = solver->plan->demands[demands[i]].block;
		struct slot_table *table = block ? trial_table(solver, block, pass) : NULL;

		if (!table || table_holds(table, demands[i]))
			continue;
		if (!table_add(table, solver->plan->demands, demands[i]))
			return -1;
		cost++;
	}
	return cost;
}

static void add_slotless(struct pass *pass, size_t demand)
{
	array_each(placement, pass->placements)
		if (placement->demand == demand)
			return;
	arrput(pass->placements, ((struct placement){ demand, NO_SLOT }));
}

static void commit(struct solver *solver, const size_t *demands, size_t count, size_t pass)
{
	struct plan *plan = solver->plan;

	try_pass(solver, demands, count, pass);
	array_each(trial, solver->trials) {
		struct slot_table *tables = hmget(solver->blocks, trial->block);

		while (arrlenu(tables) <= pass)
			arrput(tables, (struct slot_table){ 0 });
		tables[pass] = trial->table;
		hmput(solver->blocks, trial->block, tables);
	}
	if (pass == arrlenu(plan->passes))
		arrput(plan->passes, (struct pass){ 0 });
	for (size_t i = 0; i < count; i++)
		if (!plan->demands[demands[i]].block)
			add_slotless(&plan->passes[pass], demands[i]);
}

/*
 * Places the demands in the first pass where they take the fewest slots, which may be a new one.
 * Returns the pass, or -1.
 */
static ptrdiff_t place(struct solver *solver, const size_t *demands, size_t count)
{
	ptrdiff_t best = -1;
	int least = 0;

	for (ptrdiff_t pass = 0; pass <= arrlen(solver->plan->passes); pass++) {
		int cost = try_pass(solver, demands, count, pass);

		if (cost >= 0 && (best < 0 || cost < least)) {
			best = pass;
			least = cost;
		}
	}
	if (best >= 0)
		commit(solver, demands, count, best);
	return best;
}

static void place_bundle(struct solver *solver, struct bundle *bundle)
{
	ptrdiff_t pass = place(solver, bundle->demands, arrlenu(bundle->demands));

	bundle->pass = pass;
	bundle->split = pass < 0;
	if (!bundle->split)
		return;
	array_each(demand, bundle->demands) {
		pass = place(solver, demand, 1);
		bundle->pass = MIN(bundle->pass, (size_t)pass);
	}
}

struct rank {
	size_t bundle, size;
	bool filtered, fits;
};

/* Filters decide how many passes there must be, so they go first; the rest fill the gaps. */
static int compare_ranks(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;

	if (a->fits != b->fits)
		return ORDER(b->fits, a->fits);
	if (a->filtered != b->filtered)
		return ORDER(b->filtered, a->filtered);
	return a->size != b->size ? ORDER(b->size, a->size) : ORDER(a->bundle, b->bundle);
}

static struct rank *rank_bundles(struct solver *solver)
{
	struct plan *plan = solver->plan;
	struct rank *ranks = NULL;

	array_each(bundle, plan->bundles) {
		struct rank rank = { bundle - plan->bundles, arrlenu(bundle->demands) };

		rank.fits = try_pass(solver, bundle->demands, rank.size, 0) >= 0;
		array_each(demand, bundle->demands)
			rank.filtered |= plan->demands[*demand].filtered;
		arrput(ranks, rank);
	}
	array_sort(ranks, compare_ranks);
	return ranks;
}

static void list_placements(struct plan *plan, const struct slot_table *tables)
{
	for (size_t pass = 0; pass < arrlenu(tables); pass++)
		for (int slot = 0; slot < BLOCK_MAX_SLOTS; slot++)
			if (tables[pass].taken & slot_bit(slot))
				arrput(plan->passes[pass].placements,
				       ((struct placement){ tables[pass].holders[slot], slot }));
}

int plan_solve(struct plan *plan, struct error *error)
{
	struct solver solver = { plan };
	struct rank *ranks;

	if (arrlen(plan->demands) > PLAN_MAX_DEMANDS)
		return error_set(error, "%td counters are selected, but the limit is %d",
				 arrlen(plan->demands), PLAN_MAX_DEMANDS);
	array_each(demand, plan->demands)
		if (demand->block && !demand->slots)
			return error_set(error, "%s has no usable slot", demand->block->name);
	ranks = rank_bundles(&solver);
	array_each(rank, ranks)
		place_bundle(&solver, &plan->bundles[rank->bundle]);
	for (ptrdiff_t i = 0; i < hmlen(solver.blocks); i++) {
		list_placements(plan, solver.blocks[i].value);
		arrfree(solver.blocks[i].value);
	}
	arrfree(ranks);
	arrfree(solver.trials);
	hmfree(solver.blocks);
	return 0;
}

ptrdiff_t plan_filter_to_repeat(const struct plan *plan, const struct pass *pass,
				const struct placement *placement)
{
	const struct demand *demand = &plan->demands[placement->demand];

	if (!demand->overwrites)
		return -1;
	array_each(other, pass->placements)
		if (plan->demands[other->demand].block == demand->block &&
		    plan->demands[other->demand].filtered)
			return (ptrdiff_t)other->demand;
	return -1;
}
