/* Adds up clients' usage by process and by device, one reading at a time. */
#pragma once

#include "base/buffer.h"
#include "timeline/outlet.h"

/* Start from { outlet }. */
struct usage_sums {
	const struct outlet *outlet;
	struct usage_sum *list; /* stb_ds map, by series */
};

/* An unknown part is left out; the sum is unknown if all are, or if one is impossible. */
void usage_sums_add(struct usage_sums *sums, struct sample part);
/*
 * Emits the sums and starts anew. With `complete`, no process was hidden, so a device whose
 * clients have all gone is known to have been idle since `begin_ns`.
 */
void usage_sums_emit(struct usage_sums *sums, int64_t begin_ns, int64_t time_ns, bool complete);
void usage_sums_free(struct usage_sums *sums);
