/* Pairs the begins and ends that programs mark into spans. Start from { 0 }. */
#pragma once

#include "timeline/outlet.h"
#include "timeline/system_event.h"

struct span_tracker {
	struct span_stack *stacks; /* stb_ds map */
	size_t open_count;
	bool losing;
	struct system_event loss; /* the one that lasts longest, while `losing` */
};

/* `owner` is the event's thread, with what else is known of it. */
void spans_mark(struct span_tracker *spans, const struct system_event *event, struct owner owner);
void spans_lose(struct span_tracker *spans, const struct system_event *event);
/* Emits the spans whose end has not come, as truncated, and forgets them. */
void spans_abandon(struct span_tracker *spans);
void span_tracker_free(struct span_tracker *spans);
