/*
 * What goes on at one CPU beneath its threads: which interrupt handlers run, for how long, and what
 * the kernel has just completed. Start from { 0 }.
 */
#pragma once

#include "timeline/system_event.h"

enum { CONTEXT_MAX_HANDLERS = 4 };

struct cpu_context {
	struct context_level {
		const char *handler;	/* NULL unless one is known to run at this level */
		struct completion rule; /* what a wake-up here means, if nothing says more */
		struct completion latest;
		int64_t latest_ns;
	} levels[IRQ_CONTEXT_HARD + 1];
	bool handlers_seen;
	bool on_behalf_of_thread; /* the soft interrupt was raised by the thread that it runs on */
	int64_t interrupted_ns;	  /* when the last hard interrupt, or its aftermath, ended */

	int64_t charged_ns;
	int64_t total_ns;
	struct interrupt_time spent[CONTEXT_MAX_HANDLERS];
};

void context_interrupt(struct cpu_context *context, const struct system_event *event);
void context_complete(struct cpu_context *context, const struct system_event *event,
		      struct completion completion);
/* No handler runs, as at a switch of threads. */
void context_reset(struct cpu_context *context);

/* Fills in the context and the completion of a wake-up that the event's CPU has made. */
void context_describe_waker(struct cpu_context *context, const struct system_event *event,
			    struct waker *waker);
/* The handlers' time since this was last called. */
struct interrupt_time context_take_time(struct cpu_context *context, int64_t now_ns);
