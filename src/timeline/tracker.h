/*
 * Assembles tasks from the separate records that engines log, in whatever order those come, and
 * works out which task each one waited for. One tracker serves all sources of a timeline.
 *
 * A task is emitted when its decoder closes it; else a little after its end, since details may
 * follow; else, as submit-only or truncated, when it expires or too many are open.
 */
#pragma once

#include "timeline/outlet.h"

enum { TRACKER_MAX_OPEN = 16384 };
#define TRACKER_LINGER_NS (100 * NS_PER_MS)
#define TRACKER_EXPIRY_NS (10 * NS_PER_S)

/* `space` keeps apart the numbering of different engines or drivers. */
struct task_key {
	uint64_t space;
	uint64_t number;
};

/*
 * The open task with that key, or a new one on `engine`. The caller sets its times and owner. The
 * pointer is valid until the next tracker_open() or tracker_close(), or the end of the packet.
 */
struct task *tracker_open(const struct outlet *outlet, const struct engine *engine,
			  struct task_key key);
struct task *tracker_find(const struct outlet *outlet, struct task_key key);
void tracker_close(struct task *task);

/* The phase with that lasting name, added if new; NULL if the task has too many. */
struct task_phase *tracker_phase(struct task *task, const char *name);
void tracker_waits_for(struct task *task, struct fence fence);
/* States that finishing the task brings its fence's context to that value. */
void tracker_signals(struct task *task, struct fence fence);

/* For the timeline and the pipeline. */
struct tracker *tracker_new(void);
void tracker_free(struct tracker *tracker);
void tracker_advance(struct tracker *tracker, int64_t now_ns);
void tracker_finish(struct tracker *tracker);
