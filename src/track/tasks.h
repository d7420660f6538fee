/*
 * Assembles tasks from the separate records that engines log, in whatever order those come, and
 * works out which task each one waited for. One tracker serves all sources of a timeline.
 *
 * A task is emitted when its decoder closes it; else a little after its end, since details may
 * follow; else, as submit-only or truncated, when it expires or too many are open.
 */
#pragma once

#include "timeline/outlet.h"

enum { TASKS_MAX_OPEN = 16384 };
#define TASKS_LINGER_NS (100 * NS_PER_MS)
#define TASKS_EXPIRY_NS (10 * NS_PER_S)

/* `space` keeps apart the numbering of different engines or drivers. */
struct task_key {
	uint64_t space;
	uint64_t number;
};

/*
 * The open task with that key, or a new one on `engine`. The caller sets its times and owner. The
 * pointer is valid until the next task_open() or task_close(), or the end of the packet.
 */
struct task *task_open(const struct outlet *outlet, const struct engine *engine,
		       struct task_key key);
struct task *task_find(const struct outlet *outlet, struct task_key key);
void task_close(struct task *task);

/* The phase with that lasting name, added if new; NULL if the task has too many. */
struct task_phase *task_phase_named(struct task *task, const char *name);
void task_waits_for(struct task *task, struct fence fence);
/* For a decoder that knows which task signalled the fence, and when. */
void task_waits_for_ended(struct task *task, struct task_wait wait);
/* States that finishing the task brings its fence's context to that value. */
void task_signals(struct task *task, struct fence fence);

/* Shows each task that has ended but still lingers, as it would be emitted now. */
void tasks_preview(const struct timeline *timeline,
		   void (*visit)(void *visitor, const struct task *task), void *visitor);

/* For track/trackers.c. */
struct task_tracker *task_tracker_new(void);
void task_tracker_free(struct task_tracker *tracker);
void task_tracker_advance(struct task_tracker *tracker, int64_t now_ns);
void task_tracker_finish(struct task_tracker *tracker);
