/* What top's two halves share: top.c shows periods and takes keys; top_replay.c reads files. */
#pragma once

#include "cli/measuring.h"
#include "cli/reading.h"
#include "output/top/view.h"

struct top {
	struct measuring measuring;
	struct reading reading;
	struct writer *writer;
	int64_t deadline_ns;
	uint64_t count; /* of periods to show; 0 for no limit */
	bool ascii;

	struct analysis *analysis;
	struct dashboard dashboard;
	struct top_view view;
	struct terminal *terminal; /* NULL while it prints snapshots */
	struct replay *replay;	   /* NULL while it measures */
	bool paused;
	bool ended; /* the input has, so the last picture stays */
	bool quitting;
};

static inline bool top_has_figures(const struct report *report)
{
	return report->counters || report->engines || report->frame_streams;
}

/* Takes the terminal over, if the output is one. */
int top_open_terminal(struct top *top, struct event_base *loop, struct error *error);
/* Shows the report, and begins the next period. */
void top_show_period(struct top *top, const struct report *report);
/* Likewise for what is left when the input ends. */
void top_show_rest(struct top *top);

/* Returns after the files, or on a terminal when the user quits. */
int top_replay(struct top *top, struct error *error);
/* After `paused`, `quitting` or the period has changed. */
void replay_wake(struct replay *replay);
