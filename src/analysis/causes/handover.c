#include "analysis/causes/handover.h"

struct handover handover_in(const struct lookback *lookback, struct owner main, struct range window)
{
	struct handover first = { NO_OWNER, window.end_ns };
	const struct past *thread;

	for (size_t position = 0; (thread = lookback_next_thread(lookback, &position));) {
		const struct segment *end = thread->segments + arrlen(thread->segments);

		if (!same_string(thread->identity.name, "RenderThread") || !thread->segments)
			continue;
		for (const struct segment *sleep = past_seek(thread, window.begin_ns);
		     sleep < end && sleep->time.end_ns < first.time_ns; sleep++)
			if (thread_state_is_asleep(sleep->state) && sleep->tid == main.tid)
				first = (struct handover){ thread->identity, sleep->time.end_ns };
	}
	return first;
}
