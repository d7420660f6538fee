/* Adds up clients' usage by process and by device, one reading at a time. */
#pragma once

#include "base/buffer.h"
#include "timeline/outlet.h"

/* Start from { outlet }. */
struct usage_sums {
	const struct outlet *outlet;
	struct usage_sum *list; /* stb_ds map, by series */
	bool started;
	int64_t first_ns;
	int64_t watched_since_ns; /* no client has worked unseen since */
};

/* One reading of all clients. */
struct usage_round {
	int64_t begin_ns; /* the reading before */
	int64_t time_ns;
	bool all_seen;	 /* no process was hidden, so a device without clients was idle */
	bool all_stayed; /* no client has gone, and taken its last figures along */
};

/*
 * An unknown part is left out; the sum is unknown if all are, or if one is impossible. `shared` is
 * how much of a part other clients may have too.
 */
void usage_sums_add(struct usage_sums *sums, struct sample part, double shared);
/* Emits the sums and starts anew. */
void usage_sums_emit(struct usage_sums *sums, struct usage_round round);
void usage_sums_free(struct usage_sums *sums);
