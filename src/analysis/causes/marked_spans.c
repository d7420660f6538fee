#include "analysis/causes/marked_spans.h"

#define MIN_LENGTH_NS NS_PER_MS

enum { RING_SIZE = 4096 };

struct recent_span {
	const char *name;
	struct owner thread;
	struct range time;
};

void marked_spans_add(struct marked_spans *spans, const struct event *event)
{
	const struct span *span = &event->span;

	if (span->element || span->track || event->time_ns - span->begin_ns < MIN_LENGTH_NS)
		return;
	if (!spans->ring)
		spans->ring = xcalloc(RING_SIZE, sizeof(*spans->ring));
	spans->ring[spans->count++ % RING_SIZE] = (struct recent_span){
		span->name, event->owner, { span->begin_ns, event->time_ns }
	};
}

/* With no scheduling to go by, any thread of the program may have had the frame. */
static bool is_of_interest(const struct chain *chain, struct owner thread)
{
	if (chain_cause(chain)->doubt == DOUBT_UNSEEN)
		return thread.pid == owner_with_pid(chain->links->thread).pid;
	return thread.tid == chain_loser(chain).tid;
}

/* The innermost that took half of the time. One that is as long as several frames tells nothing. */
void marked_spans_find(const struct marked_spans *spans, struct chain *chain)
{
	struct range window = { chain->begin_ns, chain->end_ns };
	struct marked_span best = { 0 };

	if (time_between(window.begin_ns, window.end_ns) == TIME_UNKNOWN ||
	    chain_cause(chain)->kind == LINK_ENGINE || chain->links->thread.tid <= 0)
		return;
	for (size_t i = 0; i < MIN(spans->count, RING_SIZE); i++) {
		const struct recent_span *span = &spans->ring[i];
		int64_t length_ns = range_length(span->time);
		int64_t within_ns = range_length(range_within(span->time, window));

		if (within_ns >= MAX(range_length(window), length_ns) / 2 &&
		    is_of_interest(chain, span->thread) &&
		    (!best.name || length_ns < best.duration_ns))
			best = (struct marked_span){ span->name, span->thread, length_ns };
	}
	chain->marked = best;
}

void marked_spans_free(struct marked_spans *spans)
{
	free(spans->ring);
}
