#include "analysis/causes.h"
#include "analysis/thread_history.h"

/* A driver that gets a buffer again may lose this many more frames before it fills it. */
enum { RESTART_FRAMES = 3 };

struct causes {
	struct annotator annotator;
	struct thread_history history;
	struct event event;
	struct explanation explanation;
};

static struct cause cause_of(const struct causes *causes, const struct frame_stream *stream,
			     const struct supply *supply)
{
	struct cause cause = { CAUSE_UNKNOWN, supply->state, TIME_UNKNOWN, .holder = NO_OWNER };

	if (supply->state == SUPPLY_AMPLE)
		cause.kind = CAUSE_DRIVER;
	if (supply->state != SUPPLY_SHORT)
		return cause;
	cause.kind = CAUSE_NO_BUFFER;
	cause.starved_ns = time_between(supply->begin_ns, supply->end_ns);
	cause.holder = supply->holder;
	cause.holder_time = thread_history_sum(&causes->history, stream->subject.timeline,
					       cause.holder.tid, supply->begin_ns, supply->end_ns);
	if (cause.holder.tid != PID_UNKNOWN &&
	    stream->buffers >= (uint64_t)supply->spare + supply->uncollected) {
		cause.buffers = stream->buffers;
		cause.uncollected = supply->uncollected;
		cause.held = stream->buffers - supply->spare - supply->uncollected;
	}
	return cause;
}

static struct cause cause_of_gap(const struct causes *causes, const struct frame *frame)
{
	struct supply supply = frame->supply;
	int64_t short_ns = time_between(supply.begin_ns, supply.end_ns);

	/* A shortage that is far too brief for the gap may have been chance. */
	if (supply.state == SUPPLY_SHORT && short_ns != TIME_UNKNOWN &&
	    2 * (short_ns / frame->period_ns + RESTART_FRAMES) < frame->gap.missing)
		supply.state = SUPPLY_DOUBTFUL;
	return cause_of(causes, frame->stream, &supply);
}

static const struct event *annotate(struct annotator *annotator, const struct event *event)
{
	struct causes *causes = container_of(annotator, struct causes, annotator);
	struct explanation *explanation = &causes->explanation;

	if (event->kind == EVENT_THREAD) {
		thread_history_add(&causes->history, event);
		return event;
	}
	if (event->kind == EVENT_STALL)
		*explanation = (struct explanation){ cause_of(causes, event->stall->stream,
							      &event->stall->supply) };
	else
		*explanation = (struct explanation){
			cause_of_gap(causes, event->frame),
			thread_history_sum(&causes->history, event->timeline, event->owner.tid,
					   event->frame->ready_ns, event->time_ns),
		};
	causes->event = *event;
	causes->event.explanation = explanation;
	return &causes->event;
}

static void close_causes(struct annotator *annotator)
{
	struct causes *causes = container_of(annotator, struct causes, annotator);

	thread_history_free(&causes->history);
	free(causes);
}

struct annotator *causes_new(void)
{
	struct causes *causes = xcalloc(1, sizeof(*causes));

	causes->annotator = (struct annotator){ EVENT_FRAME | EVENT_STALL, EVENT_THREAD, annotate,
						close_causes };
	return &causes->annotator;
}
