/* Which task signalled each recent fence. Start from { 0 }. */
#pragma once

#include "timeline/event.h"

struct fence_signal {
	uint32_t value;
	uint64_t task_id;
	const struct engine *engine;
	const struct task *open; /* NULL once the task was emitted and the times below are set */
	int64_t first_ns;
	int64_t end_ns;
};

struct fence_history {
	struct fence_context {
		uint64_t key;
		struct fence_signal *value; /* in rising order */
	} * contexts;
	size_t signal_count;
	bool forgot;
	int64_t forgot_until_ns;
};

void fence_history_free(struct fence_history *history);
void fence_history_add(struct fence_history *history, struct fence fence, const struct task *task);
/* Must be called for each of a task's fences before the task is freed. */
void fence_history_settle(struct fence_history *history, struct fence fence,
			  const struct task *task);
/*
 * Fills in the producer of a fence that `consumer` waited for, if it is known. False if it
 * may have held the consumer up, and has been forgotten.
 */
bool fence_history_resolve(struct fence_history *history, const struct task *consumer,
			   struct task_wait *wait);
