/* What is made of each thing that a perf.data turned out to hold. */
#pragma once

#include "source/stacks/converter.h"
#include "source/stacks/perf_data/scan.h"
#include "timeline/packet.h"

/* Of an event's samples. */
enum perf_use {
	USE_PROFILE = 1 << 0,
	USE_HIT = 1 << 1,     /* as a tracepoint */
	USE_BLOCKED = 1 << 2, /* their stacks are where threads went to sleep */
};

struct perf_plan {
	uint8_t *uses; /* by event */
	bool has_hits;
	bool takes_switch_records;
	bool takes_data_mappings;
	struct converter_setup setup;
	const char *clock;
	struct buffer layout;	/* of the stream of stacks */
	struct packet *remarks; /* losses and notes */
};

/* The events must have their formats, and then their names. `damage` may be NULL. */
struct perf_plan perf_plan_make(struct perf_scan *scan, const char *damage);
void perf_plan_free(struct perf_plan *plan);
