/*
 * Whether an excerpt of a capture tells all about the period in its middle. It does not if
 * something there reaches past its ends: a stall, a span, a task, or a level that was set long
 * before.
 */
#pragma once

#include "pipeline/filter.h"

/* How much an excerpt holds around the period. Causes look back 20 s at most. */
#define EXCERPT_LEAD_NS (25 * NS_PER_S)
#define EXCERPT_TRAIL_NS (5 * NS_PER_S)

struct excerpt_check {
	struct consumer consumer;  /* for all events of the excerpt and of the capture's start */
	struct filter period;	   /* with INT64_MIN or INT64_MAX where nothing is left out */
	uint8_t *streams, *levels; /* by id: on which sides of the period each was seen */
	bool cut;
};

struct excerpt_check excerpt_check_begin(int64_t from_ns, int64_t to_ns);
/* Frees it, and returns whether the excerpt is enough. */
bool excerpt_check_end(struct excerpt_check *check);
