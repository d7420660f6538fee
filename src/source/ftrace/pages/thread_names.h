/* Events in pages carry only a thread's id. This adds its name and process. Start from { 0 }. */
#pragma once

#include "base/buffer.h"
#include "timeline/outlet.h"

enum { RECENT_THREADS = 256 };

struct thread_names {
	struct {
		int64_t key;
		struct owner value;
	} * by_tid;
	struct owner recent[RECENT_THREADS]; /* in front of the map, which is slower */
	struct buffer last_names, last_processes;
};

/* Lines of a thread's id and its name. */
void thread_names_add(struct thread_names *names, const struct outlet *outlet, struct text lines);
/* Lines of a thread's id and its process's. */
void thread_names_add_processes(struct thread_names *names, struct text lines);
struct owner thread_names_look_up(struct thread_names *names, int64_t tid);
void thread_names_free(struct thread_names *names);

/* What is not known is NULL or PID_UNKNOWN. */
static inline struct owner thread_names_find(struct thread_names *names, int64_t tid)
{
	struct owner *recent = &names->recent[(uint64_t)tid % RECENT_THREADS];

	if (recent->tid != tid || !recent->pid)
		*recent = thread_names_look_up(names, tid);
	return *recent;
}
