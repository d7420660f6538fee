/*
 * Decides which pass has the hardware next, when not all counters fit at once. It knows no device
 * and no clock. docs/ddr-bandwidth.md explains the method.
 */
#pragma once

#include "base/util.h"

struct rotation;

struct turn {
	size_t pass;
	int64_t length_ns;
};

/*
 * Turns last about `turn_ns`, or down to `shortest_ns` when many passes are active. If the passes
 * are `comparable`, which means that they count the same unit, those whose amounts vary most get
 * most turns. Otherwise all that count anything get equal shares.
 */
struct rotation *rotation_new(size_t passes, int64_t turn_ns, int64_t shortest_ns, bool comparable,
			      uint64_t seed);
void rotation_free(struct rotation *rotation);

struct turn rotation_next(struct rotation *rotation);
/* What a turn of that pass gave: the sum of its counts, and for how long they ran. */
void rotation_observe(struct rotation *rotation, size_t index, double amount, int64_t running_ns);
