/* Accounts for a thread's time: every part of it goes to one share. */
#pragma once

#include "analysis/causes/awaited_tasks.h"
#include "analysis/causes/stack_rules.h"

/* All that a walk has to go by. */
struct scene {
	const struct lookback *lookback;
	const struct recent_tasks *tasks;
	struct stack_rules *rules;
	const struct frame_stream *stream;
	size_t steps_left; /* for looking through other threads' waits */
};

void account_for(struct scene *scene, int64_t tid, struct range range, struct shares *shares);
