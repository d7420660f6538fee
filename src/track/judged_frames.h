/* Frames of which a compositor has already said whether they were on time. Start from { 0 }. */
#pragma once

#include "timeline/outlet.h"
#include "timeline/system_event.h"

struct judged_tracker {
	struct last_judged *streams; /* stb_ds array, by id */
};

/* `owner` is the event's thread, with what else is known of it. */
void judged_frames_add(struct judged_tracker *tracker, const struct system_event *event,
		       struct owner owner);
void judged_frames_free(struct judged_tracker *tracker);
