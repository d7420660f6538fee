/*
 * Puts the system events of all a timeline's streams in order of time. A stream may tell of a loss
 * well after it began; here the loss moves to its beginning, so that no tracker has to take back
 * what it concluded.
 */
#pragma once

#include "timeline/system_event.h"

/* With more waiting, the older half is let through. */
enum { SORTER_MAX_EVENTS = 65536 };

struct system_consumer {
	void (*consume)(struct system_consumer *consumer, const struct system_event *event);
};

struct sorter;

struct sorter *sorter_new(struct system_consumer *consumer);
void sorter_free(struct sorter *sorter);

/* Returns the stream's number. Nothing passes until its watermark moves. */
size_t sorter_add_stream(struct sorter *sorter);
/* A place for an event, which the caller fills in before the sorter is called again. */
struct system_event *sorter_push(struct sorter *sorter, int64_t time_ns);
/* The stream has pushed all that it will up to this time, losses included. */
void sorter_advance(struct sorter *sorter, size_t stream, int64_t watermark_ns);
/* Every stream has ended. */
void sorter_finish(struct sorter *sorter);
/* The time up to which events have passed, or TIME_UNKNOWN. */
int64_t sorter_now(const struct sorter *sorter);
