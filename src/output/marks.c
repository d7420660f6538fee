#include "output/marks.h"

const char *mark_kind_name(enum mark_kind kind)
{
	static const char *const names[] = {
		[MARK_TASK] = "task", [MARK_QUEUE] = "queue",	  [MARK_PHASE] = "phase",
		[MARK_SPAN] = "span", [MARK_INSTANT] = "instant", [MARK_FRAME] = "frame",
		[MARK_GAP] = "gap",   [MARK_LOSS] = "loss",	  [MARK_STALL] = "stall",
	};

	return names[kind];
}

/* Shrinks to its end when the begin is unknown or later. */
static struct mark mark_until(enum mark_kind kind, const char *name, int64_t begin_ns,
			      int64_t end_ns)
{
	bool ordered = time_between(begin_ns, end_ns) != TIME_UNKNOWN;

	return (struct mark){ kind, name, ordered ? begin_ns : end_ns, end_ns };
}

static size_t task_marks(const struct task *task, struct mark *marks)
{
	const char *name = task->name ? task->name : task->engine->name;
	size_t count = 1;

	marks[0] = mark_until(MARK_TASK, name, task->begin_ns, task->end_ns);
	if (task->state != TASK_COMPLETE) {
		marks[0].begin_ns = marks[0].end_ns = task_last_ns(task);
		marks[0].state = task_state_name(task->state);
	}
	if (time_between(task->submit_ns, task->begin_ns) > 0)
		marks[count++] = (struct mark){ MARK_QUEUE, name, task->submit_ns, task->begin_ns };
	array_each(phase, task->phases) {
		int64_t last_ns = MAX(phase->begin_ns, phase->end_ns);

		if (last_ns == TIME_UNKNOWN)
			continue;
		marks[count] = mark_until(MARK_PHASE, phase->name, phase->begin_ns, last_ns);
		if (time_between(phase->begin_ns, phase->end_ns) == TIME_UNKNOWN)
			marks[count].state = "truncated";
		count++;
	}
	return count;
}

static size_t frame_marks(const struct event *event, struct mark *marks)
{
	const struct frame *frame = event->frame;
	struct mark mark = mark_until(MARK_FRAME, "frame", frame->ready_ns, event->time_ns);
	/* In a pipeline, a frame is on its way long before the gap ahead of it. */
	int64_t gap_end_ns = stream_is_pipeline(frame->stream) ? mark.end_ns : mark.begin_ns;
	size_t count = 0;

	if (!frame->absent)
		marks[count++] = mark;
	if (frame->gap.missing)
		marks[count++] =
			mark_until(MARK_GAP, "dropped frames", frame->gap.time_ns, gap_end_ns);
	return count;
}

size_t marks_of(const struct event *event, struct mark marks[EVENT_MAX_MARKS])
{
	int64_t time_ns = event->time_ns;

	switch (event->kind) {
	case EVENT_TASK:
		return task_marks(event->task, marks);
	case EVENT_FRAME:
		return frame_marks(event, marks);
	case EVENT_STALL:
		marks[0] = mark_until(MARK_STALL, "no frames", event->stall->begin_ns, time_ns);
		return 1;
	case EVENT_SPAN:
		marks[0] = mark_until(MARK_SPAN, event->span.name, event->span.begin_ns, time_ns);
		marks[0].state = event->span.truncated ? "truncated" : NULL;
		return 1;
	case EVENT_INSTANT:
		marks[0] = (struct mark){ MARK_INSTANT, event->span.name, time_ns, time_ns };
		return 1;
	case EVENT_LOSS:
		marks[0] = (struct mark){ MARK_LOSS, event->loss.reason, time_ns, time_ns };
		return time_ns != TIME_UNKNOWN;
	default:
		return 0;
	}
}

const struct owner *mark_owner(const struct event *event, const struct mark *mark)
{
	return mark->kind == MARK_GAP || mark->kind == MARK_STALL
		       ? &event->explanation->cause.holder
		       : &event->owner;
}

bool sample_is_charted(const struct sample *sample, bool *had_partial)
{
	bool sums_up_partials = *had_partial && !sample->partial;

	*had_partial = sample->partial;
	return !sums_up_partials;
}

int64_t sample_begin(const struct event *event)
{
	int64_t begin_ns = event->sample.begin_ns;

	return time_between(begin_ns, event->time_ns) == TIME_UNKNOWN ? event->time_ns : begin_ns;
}
