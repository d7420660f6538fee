/* Puts each event on a page's tracks: into their buckets, and into the detail if there is room. */
#pragma once

#include "analysis/processes.h"
#include "output/html/detail.h"
#include "output/html/stacks.h"
#include "output/html/tracks.h"

#define HTML_EVENTS (MARK_EVENTS | EVENT_SAMPLE | EVENT_THREAD | EVENT_STACK)

struct html_events {
	struct html_tracks tracks;
	struct html_detail detail;
	struct html_stacks stacks;
	struct processes processes;
	struct buffer label;
};

void html_events_init(struct html_events *events, const struct report *report);
void html_events_free(struct html_events *events);

void html_events_add(struct html_events *events, const struct event *event);
/* After the last event. */
void html_events_finish(struct html_events *events);
