/* A thread's wait for a fence is a span. Start from { 0 }. */
#pragma once

#include "timeline/outlet.h"
#include "timeline/system_event.h"

struct fence_tracker {
	struct open_wait *waits; /* stb_ds map */
};

void fences_wait(struct fence_tracker *fences, const struct system_event *event);
/* Emits the waits whose end has not come, as truncated, and forgets them. */
void fences_abandon(struct fence_tracker *fences);
void fences_free(struct fence_tracker *fences);
