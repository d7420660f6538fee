/* Follows a thread's wait into the engines: to its task, and to those which that one awaited. */
#pragma once

#include "analysis/causes/shares.h"

enum { MAX_RECENT_TASKS = 32768 };

/* Start from { 0 }. */
struct recent_tasks {
	struct ended_task *list; /* stb_ds array, by their ends */
};

void recent_tasks_add(struct recent_tasks *tasks, const struct task *task);
void recent_tasks_free(struct recent_tasks *tasks);

/*
 * The task whose end woke `thread` from this sleep, or NULL. Unless the sleep is known to be for an
 * engine, only the thread's own process's tasks count.
 */
const struct ended_task *awaited_task(const struct recent_tasks *tasks, struct owner thread,
				      const struct segment *sleep, bool for_engine);
/* Adds the time within `range` to the engines that took it. `link` has the sleep's stack. */
void awaited_task_share_out(const struct recent_tasks *tasks, const struct lookback *lookback,
			    const struct ended_task *task, struct link link, struct range range,
			    struct shares *shares);
/* The process, other than the thread's, that kept the engine busy for much of that time. */
struct rival rival_for_engine(const struct recent_tasks *tasks, const char *engine,
			      struct owner thread, struct range range);
