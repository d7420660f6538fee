/* Adds to threads' intervals what events other than switches and wake-ups say of them. */
#pragma once

#include "track/threads.h"

void threads_migrate(struct thread_tracker *threads, const struct system_event *event);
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
