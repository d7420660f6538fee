/* The trackers of one timeline, and the sorter that feeds them its system events. */
#pragma once

#include "timeline/timeline.h"

struct trackers;

/* Gives the timeline its sorter and its task tracker, which last until trackers_free(). */
struct trackers *trackers_new(struct timeline *timeline);
void trackers_free(struct trackers *trackers);

/* A packet of that time has come. */
void trackers_advance(struct trackers *trackers, int64_t now_ns);
/* A report's period ends: emits the time so far of what goes on. */
void trackers_flush(struct trackers *trackers);
/* Every stream has ended: emits all that is held back. */
void trackers_finish(struct trackers *trackers);
