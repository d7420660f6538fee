/*
 * Who makes a display's frames. No tracepoint marks a commit, so both are inferred: the thread that
 * commits is the one that flips wake, and a renderer is one whose jobs end between all flips.
 */
#pragma once

#include "timeline/system_event.h"

enum { PRODUCERS_MAX_RENDERERS = 8 };

/* An unbroken stretch of work. With none, both times are 0. */
struct work {
	struct owner thread;
	const struct engine *engine; /* NULL for the thread's own */
	int64_t begin_ns;
	int64_t end_ns;
};

/* What was done between two flips. */
struct flip_work {
	struct work own; /* the longest for which the committer was awake */
	struct work job; /* the longest of the renderers' last jobs */
};

struct renderer {
	struct work job; /* its last */
	uint32_t streak; /* flips in a row that followed a job of it */
	bool ended_job;	 /* since the last flip */
};

struct producers {
	struct owner committer; /* NO_OWNER until a flip has woken one */
	int64_t candidate;	/* the tid that the last flip woke */
	int64_t awake_since_ns; /* TIME_UNKNOWN while the committer sleeps */
	bool blocked;		/* it is in the kernel, and cannot be interrupted */
	bool awaits_fence;
	struct work longest;
	struct renderer renderers[PRODUCERS_MAX_RENDERERS];
};

void producers_init(struct producers *producers);
/* A flip has woken this thread. */
void producers_nominate(struct producers *producers, struct owner thread, int64_t time_ns);
/* Takes switches, wake-ups, waits for fences and the ends of jobs. */
void producers_follow(struct producers *producers, const struct system_event *event);
/* Ends the time between two flips. The second could not have come before `last_chance_ns`. */
struct flip_work producers_flip(struct producers *producers, int64_t time_ns,
				int64_t last_chance_ns);

static inline int64_t work_length(const struct work *work)
{
	return work->end_ns - work->begin_ns;
}
