/* Frames, summed up by stream. Start from { 0 }. */
#pragma once

#include "analysis/period.h"
#include "analysis/report.h"

struct frames {
	struct frame_sums *sums; /* by stream id */
};

void frames_add(struct frames *frames, const struct event *event, const struct period *period);
void frames_add_stall(struct frames *frames, const struct event *event);
void frames_report(const struct frames *frames, const struct period *period, struct report *report);
/* Zeroes the sums, but remembers each stream and its pace. */
void frames_restart(struct frames *frames);
void frames_free(struct frames *frames);
