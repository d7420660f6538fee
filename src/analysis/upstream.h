/*
 * A frame counts once, where it was lost. One that a camera or a pipeline dropped leaves a hole in
 * a display's flips too. Displays tell of a gap a second late, so the other is known by then.
 */
#pragma once

#include "analysis/report.h"

enum { UPSTREAM_MAX_GAPS = 128 };

/* Start from { 0 }. */
struct upstream {
	struct upstream_gap {
		const struct timeline *timeline;
		int64_t begin_ns;
		int64_t end_ns;
		double period_ns;
		uint32_t missing;
		uint32_t claimed;
		const struct frame_stream *claimant;
	} gaps[UPSTREAM_MAX_GAPS];
	size_t count; /* ever added */
};

/* Takes a frame with a gap, and returns how many of those missing were counted before. */
uint32_t upstream_share(struct upstream *upstream, const struct event *event);
/* Says in each finding on dropped frames which displays felt it. */
void upstream_remark(struct report *report);
