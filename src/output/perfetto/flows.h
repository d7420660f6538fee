/*
 * An arrow must be named on both of its tasks, and either may be delivered first. So tasks pass
 * through a window here, and leave it with their arrows. Start from { 0 }.
 */
#pragma once

#include "timeline/event.h"

/* How many tasks apart the two ends of an arrow may be delivered. */
enum { FLOWS_REACH = 4096 };

struct flow_task {
	struct event event;
	struct task task;
	uint64_t *outgoing; /* stb_ds arrays of flow ids */
	uint64_t *incoming;
};

struct flows {
	struct flow_task *window;
	struct {
		uint64_t key;
		struct flow_task *value;
	} * by_id;
	/* Counts of tasks, which also index the window. */
	uint64_t added;
	uint64_t linked;
	uint64_t taken;
	uint64_t left_out; /* arrows */
};

/* Tasks and spans number their flows from the same ids. */
static inline uint64_t flow_id(uint64_t id, size_t wait)
{
	return id * TASK_MAX_WAITS + wait;
}

/* Call flows_take() after each. */
void flows_add(struct flows *flows, const struct event *event);
/* The oldest task if it is due, or with `all` if there is one. Valid until the next call. */
const struct flow_task *flows_take(struct flows *flows, bool all);
void flows_free(struct flows *flows);
