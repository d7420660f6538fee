/* What the threads that handle frames spend their time on, from scheduler and fence events. */
#pragma once

#include "source/tracepoints/router.h"

/* A thread's running totals at one moment. */
struct thread_mark {
	int64_t tid;
	uint64_t watch; /* 0 if the thread was not being watched */
	struct thread_time totals;
};

/* Starts to watch the thread that caused the hit. */
void threads_watch(struct threads *threads, const struct hit *hit);
void threads_set_fence_wait(struct threads *threads, const struct hit *hit, bool waiting);
struct thread_mark threads_mark(struct threads *threads, int64_t tid, int64_t time_ns);
/* All zero where it is not known. */
struct thread_time threads_since(struct threads *threads, struct thread_mark mark, int64_t time_ns);
