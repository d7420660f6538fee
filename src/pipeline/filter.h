/* The part of the events that the user asked to see. */
#pragma once

#include "timeline/event.h"

struct filter {
	int64_t from_ns;
	int64_t to_ns;
	int64_t pid; /* a process or a thread */
};

#define FILTER_NONE ((struct filter){ INT64_MIN, INT64_MAX, PID_UNKNOWN })

static inline bool filter_is_none(const struct filter *filter)
{
	return filter->from_ns == INT64_MIN && filter->to_ns == INT64_MAX &&
	       filter->pid == PID_UNKNOWN;
}

bool filter_accepts(const struct filter *filter, const struct event *event);
