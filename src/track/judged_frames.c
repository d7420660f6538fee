#include <math.h>

#include "track/judged_frames.h"

/* An application draws only while something moves, and a longer pause is no part of its rate. */
#define MAX_INTERVAL_NS (100 * NS_PER_MS)

struct last_judged {
	bool seen;
	uint32_t sequence;
	uint32_t shown_in;
	int64_t time_ns;
};

void judged_frames_add(struct judged_tracker *tracker, const struct system_event *event,
		       struct owner owner)
{
	const struct judged_frame *judged = &event->judged;
	struct last_judged *last = array_slot(tracker->streams, judged->stream->subject.id);
	bool dropped = judged->outcome == OUTCOME_DROPPED;
	bool is_next =
		!dropped && (!last->seen || (int32_t)(judged->shown_in - last->shown_in) > 0);
	struct frame frame = {
		judged->stream,
		judged->sequence,
		.outcome = judged->outcome,
		.absent = dropped,
		.ready_ns = dropped ? TIME_UNKNOWN : judged->begin_ns,
		.interval_ns = TIME_UNKNOWN,
		.period_ns = NAN,
		.continuity = CONTINUITY_COUNTED,
		.gap = { last->sequence, dropped, judged->begin_ns, GAP_BY_COMPOSITOR },
		.holdup = { owner, judged->begin_ns, event->time_ns },
	};

	if (last->seen && is_next && event->time_ns - last->time_ns <= MAX_INTERVAL_NS)
		frame.interval_ns = event->time_ns - last->time_ns;
	if (is_next)
		*last = (struct last_judged){ true, judged->sequence, judged->shown_in,
					      event->time_ns };
	outlet_emit(event->outlet,
		    &(struct event){ EVENT_FRAME, event->time_ns, .owner = owner_with_pid(owner),
				     .frame = &frame });
}

void judged_frames_free(struct judged_tracker *tracker)
{
	arrfree(tracker->streams);
}
