/*
 * Which counters go in which slots, and in how many passes. Start from { 0 }, add each distinct
 * counter as a demand, bundle those that belong together, and solve.
 */
#pragma once

#include "base/error.h"
#include "catalog/block.h"

enum { PLAN_MAX_DEMANDS = 8192, NO_SLOT = -1 };

struct demand {
	const struct block *block; /* NULL if it takes no slot that we know of */
	uint64_t slots;		   /* a bit for each that can count it; 0 for any open one */
	bool filtered;		   /* in one pass, a block's filtered demands share one `filter` */
	uint64_t filter;
	/* It needs no filter, but overwrites it from these config words; a bit for each. */
	unsigned overwrites;
};

/* A metric's inputs, or a group in braces. */
struct bundle {
	size_t *demands; /* stb_ds array */
	/* After solving. */
	size_t pass; /* the first that holds any of it */
	bool split;  /* no pass could hold it whole */
};

struct placement {
	size_t demand;
	int slot; /* or NO_SLOT */
};

struct pass {
	struct placement *placements; /* stb_ds array, by block and slot */
};

/* All are stb_ds arrays. A demand that two bundles share may be in several passes. */
struct plan {
	struct demand *demands;
	struct bundle *bundles;
	struct pass *passes;
};

/* Each returns the new index. A demand is placed only if a bundle has it; repeats are dropped. */
size_t plan_add_demand(struct plan *plan, struct demand demand);
size_t plan_add_bundle(struct plan *plan, const size_t *demands, size_t count);
int plan_solve(struct plan *plan, struct error *error);
void plan_free(struct plan *plan);
/* The demand of the pass whose filter a placement must repeat so as not to spoil it, or -1. */
ptrdiff_t plan_filter_to_repeat(const struct plan *plan, const struct pass *pass,
				const struct placement *placement);
