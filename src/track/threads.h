/* Follows every thread and CPU through the scheduler's events, and emits their intervals. */
#pragma once

#include "timeline/outlet.h"
#include "timeline/system_event.h"

struct thread_tracker;

struct thread_tracker *threads_new(void);
void threads_free(struct thread_tracker *threads);

void threads_switch(struct thread_tracker *threads, const struct system_event *event);
void threads_wake(struct thread_tracker *threads, const struct system_event *event);
void threads_set_state(struct thread_tracker *threads, const struct system_event *event);
void threads_lose(struct thread_tracker *threads, const struct system_event *event);
/* Emits the time so far of all that goes on. */
void threads_flush(struct thread_tracker *threads, int64_t now_ns);
/* Tells of the switches that must be missing. */
void threads_finish(const struct thread_tracker *threads, const struct outlet *outlet);
