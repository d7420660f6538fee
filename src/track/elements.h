/* Turns the steps of a pipeline's elements into frames, gaps and the levels of queues. */
#pragma once

#include "timeline/outlet.h"
#include "timeline/system_event.h"

/* With more alive, the one that has been still for longest counts as stopped. */
enum { ELEMENTS_MAX_ALIVE = 1024, ELEMENTS_MAX_LIST = 1024 };

/* Start from { 0 }. */
struct element_tracker {
	struct element_entry *alive;
};

void elements_free(struct element_tracker *elements);
/* `thread` is the event's, by the name that the scheduler knows it by. */
void elements_step(struct element_tracker *elements, const struct system_event *event,
		   struct owner thread);
/* Tells of the drops that no frame has followed for long, or with `last` of all. */
void elements_flush(struct element_tracker *elements, int64_t now_ns, bool last);
