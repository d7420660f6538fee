/* Events as the timeline and the exports show them: bars, ticks, and the points of charts. */
#pragma once

#include "timeline/event.h"

#define MARK_EVENTS                                                                                \
	(EVENT_TASK | EVENT_SPAN | EVENT_INSTANT | EVENT_FRAME | EVENT_STALL | EVENT_LOSS)

enum mark_kind {
	MARK_TASK,
	MARK_QUEUE, /* from a task's submit to its begin */
	MARK_PHASE,
	MARK_SPAN,
	MARK_INSTANT,
	MARK_FRAME, /* from when it was ready until it was received */
	MARK_GAP,
	MARK_STALL,
	MARK_LOSS,
};

struct mark {
	enum mark_kind kind;
	const char *name;
	int64_t begin_ns;
	int64_t end_ns;
	/* "truncated" or "submit_only" if its times are only those that were seen; else NULL. */
	const char *state;
};

enum { EVENT_MAX_MARKS = 2 + TASK_MAX_PHASES };

const char *mark_kind_name(enum mark_kind kind);
/* The first is the event itself. A loss whose time is unknown has none. */
size_t marks_of(const struct event *event, struct mark marks[EVENT_MAX_MARKS]);
/* The process that the mark concerns: for a gap or a stall, the one that held the buffers. */
const struct owner *mark_owner(const struct event *event, const struct mark *mark);

/* Whether a chart draws the sample. `had_partial` is the series' own, and starts as false. */
bool sample_is_charted(const struct sample *sample, bool *had_partial);
/* Where the sample's stretch begins; the event's time for a single moment. */
int64_t sample_begin(const struct event *event);
