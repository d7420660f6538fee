/* Shows top's periods and takes its keys, whether the data is live or from files. */
#pragma once

#include "base/error.h"
#include "output/encode/writer.h"
#include "output/top/view.h"

#define TOP_MIN_PERIOD_MS 100

struct event_base;

struct top_display {
	struct writer *writer;
	int64_t deadline_ns; /* --deadline, or 0 */
	uint64_t count;	     /* of periods to show; 0 for no limit */
	bool ascii;
	/* Called after each key, which may have changed `paused`, `quitting` or the period. */
	void (*after_key)(void *user);
	void *user;

	struct analysis *analysis;
	struct dashboard dashboard;
	struct top_view view;
	struct terminal *terminal; /* NULL while it prints snapshots */
	bool paused;
	bool ended; /* the input has ended, so the last picture stays */
	bool quitting;
};

static inline bool top_has_data(const struct report *report)
{
	return report->counters || report->engines || report->frame_streams;
}

/* Takes the terminal over, if the output is one. */
int top_open_terminal(struct top_display *display, struct event_base *loop, struct error *error);
/* Shows the report, and begins the next period. May set `quitting`. */
void top_show_period(struct top_display *display, const struct report *report);
/* Likewise for what is left when the input ends. */
void top_show_rest(struct top_display *display);
