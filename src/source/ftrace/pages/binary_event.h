/* Turns one event of a ring page into a record, and into hits for its subscribers. */
#pragma once

#include "source/ftrace/pages/callers.h"
#include "source/ftrace/pages/printk.h"
#include "source/ftrace/pages/thread_names.h"
#include "source/tracepoints/router.h"

struct binary_events {
	struct router *router;
	struct formats formats;
	struct event_type **types; /* by id, once it has occurred */
	struct thread_names threads;
	struct caller_names callers;
	bool *switched; /* by CPU: its last event was a sched_switch */
	struct printk_formats printk;
	struct field *fields;
	struct buffer message;
	int64_t counted_ns;
};

/* Start from { router }. Returns false if the layout is unusable; close it even then. */
bool binary_events_open(struct binary_events *events, struct text layout);
void binary_events_close(struct binary_events *events);
/* Returns false if the event is of no known type. */
bool binary_events_deliver(struct binary_events *events, struct text event, uint32_t cpu,
			   uint64_t raw_time, int64_t time_ns);
/* Samples each event's count since the last call, if the layout asks for counts. */
void binary_events_count(struct binary_events *events, int64_t time_ns);
/* Says how many events of each kind there were in all. */
void binary_events_tally(const struct binary_events *events);
