#include <stdio.h>

#include "track/fences.h"

enum { MAX_WAITERS = 4096 };

struct open_wait {
	int64_t key; /* tid */
	struct system_event start;
};

static void emit(const struct system_event *start, int64_t end_ns, bool truncated)
{
	struct event event = { EVENT_SPAN, end_ns, .owner = system_event_owner(start) };
	char name[96];

	snprintf(name, sizeof(name), "fence wait (%s)", start->fence_wait.driver);
	event.span = (struct span){ outlet_intern(start->outlet, text_of(name)), start->time_ns,
				    truncated };
	outlet_emit(start->outlet, &event);
}

static void emit_truncated(const struct system_event *only_end)
{
	emit(only_end, only_end->time_ns, true);
}

void fences_abandon(struct fence_tracker *fences)
{
	for (ptrdiff_t i = 0; i < hmlen(fences->waits); i++)
		emit_truncated(&fences->waits[i].start);
	hmfree(fences->waits);
}

void fences_wait(struct fence_tracker *fences, const struct system_event *event)
{
	const struct open_wait *open = hmgetp_null(fences->waits, event->current.tid);
	const struct fence_wait *wait = &event->fence_wait;

	if (wait->begins) {
		struct open_wait added = { event->current.tid, *event };

		if (open) {
			emit_truncated(&open->start);
		} else if (hmlen(fences->waits) == MAX_WAITERS) {
			outlet_loss(event->outlet, event->time_ns, MAX_WAITERS,
				    "fence waits were cut short: more than %d threads were in one",
				    MAX_WAITERS);
			fences_abandon(fences);
		}
		hmputs(fences->waits, added);
	} else if (open && open->start.fence_wait.context == wait->context &&
		   open->start.fence_wait.seqno == wait->seqno) {
		emit(&open->start, event->time_ns, false);
		(void)hmdel(fences->waits, event->current.tid);
	} else {
		emit_truncated(event);
	}
}

void fences_free(struct fence_tracker *fences)
{
	hmfree(fences->waits);
}
