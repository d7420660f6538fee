#include "output/marks.h"
#include "timeline/fence_history.h"

struct facts {
	struct fact *list;
	size_t count;
};

const char *mark_kind_name(enum mark_kind kind)
{
	static const char *const names[] = {
		[MARK_TASK] = "task", [MARK_QUEUE] = "queue",	  [MARK_PHASE] = "phase",
		[MARK_SPAN] = "span", [MARK_INSTANT] = "instant", [MARK_FRAME] = "frame",
		[MARK_GAP] = "gap",   [MARK_LOSS] = "loss",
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
	for (const struct task_phase *phase = task->phases;
	     phase < task->phases + task->phase_count; phase++) {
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

	marks[0] = mark_until(MARK_FRAME, "frame", frame->ready_ns, event->time_ns);
	if (!frame->gap.missing)
		return 1;
	marks[1] = mark_until(MARK_GAP, "dropped frames", frame->gap.time_ns, marks[0].begin_ns);
	return 2;
}

size_t marks_of(const struct event *event, struct mark marks[EVENT_MAX_MARKS])
{
	int64_t time_ns = event->time_ns;

	switch (event->kind) {
	case EVENT_TASK:
		return task_marks(event->task, marks);
	case EVENT_FRAME:
		return frame_marks(event, marks);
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

static void add_number(struct facts *facts, const char *key, int64_t number)
{
	if (number != TIME_UNKNOWN)
		facts->list[facts->count++] = (struct fact){ key, NULL, number };
}

static void add_if_any(struct facts *facts, const char *key, int64_t number)
{
	if (number > 0)
		add_number(facts, key, number);
}

static void add_text(struct facts *facts, const char *key, const char *text)
{
	if (text)
		facts->list[facts->count++] = (struct fact){ key, text };
}

static void add_thread_time(struct facts *facts, const struct thread_time *time)
{
	add_if_any(facts, "running_ns", time->running_ns);
	add_if_any(facts, "sleeping_ns", time->sleeping_ns);
	add_if_any(facts, "fence_wait_ns", time->fence_ns);
	add_if_any(facts, "preempted_ns", time->preempted_ns);
}

static void add_task(struct facts *facts, const struct task *task)
{
	if (task->engine->capacity > 1)
		add_number(facts, "unit", task->unit);
	if (task->has_fence) {
		add_number(facts, "fence_context", (uint32_t)task->fence.context);
		add_number(facts, "fence_value", task->fence.value);
	}
	add_number(facts, "queued_ns", time_between(task->submit_ns, task->begin_ns));
}

static void add_gap(struct facts *facts, const struct gap *gap)
{
	add_number(facts, "after_sequence", gap->after_sequence);
	add_number(facts, "missing", gap->missing);
	add_text(facts, "cause", gap_cause_name(gap->cause));
	if (gap->cause != GAP_NO_BUFFER)
		return;
	add_number(facts, "starved_ns", gap->starved_ns);
	add_if_any(facts, "buffers", gap->buffers);
	add_if_any(facts, "held", gap->held);
	add_thread_time(facts, &gap->holder_time);
}

size_t mark_facts(const struct event *event, const struct mark *mark,
		  struct fact facts[MARK_MAX_FACTS])
{
	struct facts found = { facts };

	if (event->kind == EVENT_TASK)
		add_number(&found, "task", event->task->id);
	if (mark->kind == MARK_TASK) {
		add_task(&found, event->task);
	} else if (mark->kind == MARK_FRAME) {
		add_number(&found, "sequence", event->frame->sequence);
		add_number(&found, "latency_ns",
			   time_between(event->frame->ready_ns, event->time_ns));
		add_thread_time(&found, &event->frame->owner_time);
	} else if (mark->kind == MARK_GAP) {
		add_gap(&found, &event->frame->gap);
	} else if (mark->kind == MARK_LOSS) {
		add_if_any(&found, "records", MIN(event->loss.records, (uint64_t)INT64_MAX));
		add_text(&found, "input", event->input);
	}
	return found.count;
}

const struct owner *mark_owner(const struct event *event, const struct mark *mark)
{
	static const struct owner nobody = { PID_UNKNOWN, PID_UNKNOWN };

	if (mark->kind != MARK_GAP)
		return &event->owner;
	return event->frame->gap.cause == GAP_NO_BUFFER ? &event->frame->gap.holder : &nobody;
}

const char *owner_label(struct buffer *label, const struct owner *owner)
{
	if (owner->pid == PID_UNKNOWN)
		return owner->name;
	label->size = 0;
	buffer_puts(label, owner->name ? owner->name : "pid");
	buffer_puts(label, owner->name ? " (" : " ");
	buffer_put_signed(label, owner->pid);
	if (owner->tid != owner->pid && owner->tid != PID_UNKNOWN) {
		buffer_putc(label, '/');
		buffer_put_signed(label, owner->tid);
	}
	if (owner->name)
		buffer_putc(label, ')');
	return buffer_string(label);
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

const char *series_title(struct buffer *label, const struct series *series)
{
	label->size = 0;
	buffer_puts(label, series->name);
	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		buffer_printf(label, " %s=%s", series->labels[i].key, series->labels[i].value);
	return buffer_string(label);
}
