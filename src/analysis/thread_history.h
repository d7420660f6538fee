/* The recent intervals of the threads that handle frames. Start from { 0 }. */
#pragma once

#include "timeline/event.h"

struct thread_history {
	struct thread_past *threads; /* stb_ds array */
};

void thread_history_add(struct thread_history *history, const struct event *event);
/* How the thread spent that time, as far as that is still known. */
struct thread_time thread_history_sum(const struct thread_history *history,
				      const struct timeline *timeline, int64_t tid, int64_t from_ns,
				      int64_t to_ns);
void thread_history_free(struct thread_history *history);
