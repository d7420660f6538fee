/* Follows every thread and CPU through the scheduler's events, and emits their intervals. */
#pragma once

#include "timeline/outlet.h"
#include "timeline/system_event.h"

/* With more alive, the one that has been still for longest counts as ended. */
enum { THREADS_MAX_ALIVE = 32768 };

struct thread_tracker;

struct thread_tracker *threads_new(void);
void threads_free(struct thread_tracker *threads);

void threads_switch(struct thread_tracker *threads, const struct system_event *event);
void threads_wake(struct thread_tracker *threads, const struct system_event *event);
void threads_migrate(struct thread_tracker *threads, const struct system_event *event);
void threads_lose(struct thread_tracker *threads, const struct system_event *event);
void threads_see_stack(struct thread_tracker *threads, const struct system_event *event);
/* The wake-ups that follow at once, on the event's CPU and in its context, are due to this. */
void threads_complete(struct thread_tracker *threads, const struct system_event *event,
		      struct completion completion);
void threads_interrupt(struct thread_tracker *threads, const struct system_event *event);
void threads_spend_quota(struct thread_tracker *threads, const struct system_event *event);
/* The current thread begins or ends a wait for a fence. */
void threads_await_fence(struct thread_tracker *threads, const struct system_event *event);
/* The current thread handles a frame, so the time up to here of all that runs is needed. */
void threads_handle_frame(struct thread_tracker *threads, const struct system_event *event);
/* The current thread, by its own name if the event has only its program's. */
struct owner threads_owner(const struct thread_tracker *threads, const struct system_event *event);
/* Emits the time so far of all that goes on. */
void threads_flush(struct thread_tracker *threads, int64_t now_ns);
