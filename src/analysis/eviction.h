/* Which rows of a full table make room. */
#pragma once

#include "base/util.h"

struct candidate {
	size_t index;
	double weight;
	uint64_t last_use; /* higher is later */
};

/*
 * Cuts the stb_ds array down to the half that must go: the lightest, save those in recent use,
 * which may only have begun. The highest index comes first, so that deleting moves none of them.
 */
void choose_evicted(struct candidate *candidates);
