/*
 * What threads do for each healthy frame. That is worked out only when a fault asks for it, and
 * then kept, since a fault may outlast the lookback. Start from { 0 }.
 */
#pragma once

#include "analysis/causes/account.h"
#include "analysis/causes/pace.h"

struct usual_stack {
	const struct stack *key;
	double value; /* samples for each frame */
};

struct usual {
	struct link party; /* a wait for the thread, or its pool */
	bool known;
	bool works_per_frame; /* others wake it for about every frame */
	bool brief;	      /* the stream may only have seemed healthy while its queues filled */
	struct shares shares;
	struct usual_stack *samples; /* stb_ds map */
};

struct baseline {
	struct usual *threads; /* stb_ds array */
};

/* Valid until the next call. */
const struct usual *baseline_of(struct baseline *baseline, struct scene *scene,
				const struct healthy_stretch *healthy, struct link party,
				struct owner waiter);
void baseline_free(struct baseline *baseline);
