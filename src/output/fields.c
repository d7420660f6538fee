#include <math.h>

#include "output/fields.h"

enum { DUMP = VIEW_DUMP, LIBRARY = VIEW_LIBRARY, DETAILS = VIEW_DETAILS };

static void put(struct field_writer *to, unsigned views, const char *name, struct field field,
		bool known)
{
	if (!(views & to->view) || (!known && to->view == VIEW_DETAILS))
		return;
	field.name = text_of(name);
	field.type = known ? field.type : FIELD_NULL;
	to->put(to, &field);
}

static void put_signed(struct field_writer *to, unsigned views, const char *name, int64_t value,
		       bool known)
{
	put(to, views, name, (struct field){ .type = FIELD_SIGNED, .signed_number = value }, known);
}

static void put_count(struct field_writer *to, unsigned views, const char *name, uint64_t value,
		      bool known)
{
	put(to, views, name, (struct field){ .type = FIELD_UNSIGNED, .number = value }, known);
}

static void put_number(struct field_writer *to, unsigned views, const char *name, uint64_t value)
{
	put_count(to, views, name, value, true);
}

static void put_time(struct field_writer *to, unsigned views, const char *name, int64_t ns)
{
	put_signed(to, views, name, ns, ns != TIME_UNKNOWN);
}

static void put_real(struct field_writer *to, unsigned views, const char *name, double value)
{
	put(to, views, name, (struct field){ .type = FIELD_REAL, .real = value }, isfinite(value));
}

static void put_string(struct field_writer *to, unsigned views, const char *name, const char *text)
{
	put(to, views, name, field_text(name, text_of(empty_if_null(text))), text);
}

/* The view, if the condition holds; for fields that are left out rather than unknown. */
static unsigned only_if(bool condition, unsigned views)
{
	return condition ? views : 0;
}

static void put_owner(struct field_writer *to, unsigned views, struct owner owner)
{
	put_signed(to, views, "pid", owner.pid, owner.pid != PID_UNKNOWN);
	put_signed(to, views, "tid", owner.tid, owner.tid != PID_UNKNOWN);
	put_string(to, LIBRARY, "process", owner.name);
}

static void put_record(struct field_writer *to, const struct event *event)
{
	const struct record *record = &event->record;
	unsigned of_kernel = only_if(record->cpu >= 0, LIBRARY);

	for (size_t i = 0; i < record->field_count; i++)
		to->put(to, &record->fields[i]);
	if (to->view != VIEW_LIBRARY)
		return;
	/* The prefix, which is the kernel's own, keeps these apart from the record's fields. */
	put_number(to, LIBRARY, "common_raw_time", record->raw_time);
	put_number(to, of_kernel, "common_cpu", record->cpu);
	put_signed(to, of_kernel, "common_tid", event->owner.tid, event->owner.tid != PID_UNKNOWN);
	put_string(to, of_kernel, "common_thread", event->owner.name);
}

static void put_fence(struct field_writer *to, struct fence fence, bool known)
{
	put_number(to, only_if(known, DETAILS), "fence_context", (uint32_t)fence.context);
	put_number(to, only_if(known, DETAILS), "fence_value", fence.value);
	put_string(to, only_if(!known, DUMP), "fence", NULL);
	if (!known || to->view != VIEW_DUMP)
		return;
	to->open(to, "fence", false);
	put_number(to, DUMP, "", (uint32_t)fence.context);
	put_number(to, DUMP, "", fence.value);
	to->close(to);
}

static void put_phases(struct field_writer *to, const struct task *task)
{
	to->open(to, "phases", false);
	for (size_t i = 0; i < arrlenu(task->phases); i++) {
		to->open(to, task->phases[i].name, true);
		put_string(to, DUMP, "name", task->phases[i].name);
		put_time(to, DUMP | LIBRARY, "begin_ns", task->phases[i].begin_ns);
		put_time(to, DUMP | LIBRARY, "end_ns", task->phases[i].end_ns);
		to->close(to);
	}
	to->close(to);
}

static void put_waits(struct field_writer *to, const struct task *task)
{
	to->open(to, "waits_on", false);
	for (const struct task_wait *wait = task->waits; wait < task->waits + task->wait_count;
	     wait++) {
		put_signed(to, LIBRARY, "", wait->task_id, wait->task_id);
		if (to->view != VIEW_DUMP)
			continue;
		to->open(to, "", true);
		put_fence(to, wait->fence, true);
		put_signed(to, DUMP, "id", wait->task_id, wait->task_id);
		put_string(to, DUMP, "engine", wait->engine ? wait->engine->name : NULL);
		to->close(to);
	}
	to->close(to);
}

static void put_task(struct field_writer *to, const struct task *task)
{
	put_number(to, DUMP | LIBRARY, "id", task->id);
	put_string(to, DUMP, "engine", task->engine->name);
	put_number(to, DUMP | LIBRARY | only_if(task->engine->capacity > 1, DETAILS), "unit",
		   task->unit);
	put_string(to, DUMP | LIBRARY, "state", task_state_name(task->state));
	put_number(to, LIBRARY, "estimated", task->engine->estimated);
	put_owner(to, DUMP | LIBRARY, task->owner);
	put_time(to, DUMP | LIBRARY, "submit_ns", task->submit_ns);
	put_time(to, DUMP | LIBRARY, "begin_ns", task->begin_ns);
	put_time(to, DUMP | LIBRARY, "end_ns", task->end_ns);
	put_fence(to, task->fence, task->has_fence);
	put_time(to, DETAILS, "queued_ns", time_between(task->submit_ns, task->begin_ns));
	if (to->view == VIEW_DETAILS)
		return;
	put_phases(to, task);
	put_waits(to, task);
}

static void put_series(struct field_writer *to, const struct series *series)
{
	if (to->view == VIEW_LIBRARY)
		to->open(to, "labels", true);
	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		put_string(to, DUMP | LIBRARY, series->labels[i].key, series->labels[i].value);
	if (to->view == VIEW_LIBRARY)
		to->close(to);
	put_string(to, LIBRARY, "kind", series_kind_name(series->kind));
	put_string(to, LIBRARY, "engine", series->engine);
	put_string(to, LIBRARY, "quantity", series->quantity);
	put_string(to, LIBRARY, "unit", series->unit);
	put_number(to, LIBRARY, "aggregate", series->aggregate);
}

static void put_sample(struct field_writer *to, const struct sample *sample)
{
	const struct series *series = sample->series;
	bool known = isfinite(sample->value);
	unsigned if_estimate = only_if(known && sample->estimated, DETAILS);
	unsigned if_summary = only_if(
		known && !sample->estimated && series->kind == SERIES_DISTRIBUTION, DETAILS);

	put_series(to, series);
	put_time(to, LIBRARY, "begin_ns", sample->begin_ns);
	put_real(to, DUMP | LIBRARY, "value", sample->value);
	put_string(to, only_if(series->unit, DUMP), "unit", series->unit);
	put_string(to, only_if(sample->partial || sample->estimated, DUMP), "state",
		   sample->partial ? "glimpse" : "estimated");
	put_number(to, LIBRARY, "estimated", sample->estimated);
	put_time(to, if_estimate, "observed_ns", sample->observed_ns);
	put_real(to, LIBRARY | if_estimate, "ci95", sample->estimated ? sample->ci95 : NAN);
	put_string(to, LIBRARY | DETAILS | only_if(!known && sample->reason, DUMP), "reason",
		   known ? NULL : sample->reason);
	put_number(to, if_summary, "count", sample->count);
	put_real(to, if_summary, "variance", sample->variance);
	put_real(to, if_summary, "min", sample->minimum);
	put_real(to, if_summary, "max", sample->maximum);
}

static void put_thread_time(struct field_writer *to, const struct thread_time *time)
{
	put_signed(to, DETAILS, "running_ns", time->running_ns, time->running_ns);
	put_signed(to, DETAILS, "sleeping_ns", time->sleeping_ns, time->sleeping_ns);
	put_signed(to, DETAILS, "fence_wait_ns", time->fence_ns, time->fence_ns);
	put_signed(to, DETAILS, "preempted_ns", time->preempted_ns, time->preempted_ns);
}

static void put_cause(struct field_writer *to, const struct explanation *explanation,
		      bool has_effect)
{
	const struct link *root = has_effect ? chain_cause(explanation->chain) : NULL;
	const struct cause *cause = &explanation->cause;

	put_string(to, LIBRARY | DETAILS, "cause",
		   has_effect ? cause_kind_name(cause->kind) : NULL);
	put_string(to, LIBRARY | DETAILS, "cause_kind", root ? link_kind_name(root->kind) : NULL);
	put_string(to, LIBRARY | DETAILS, "cause_thread", root ? root->thread.name : NULL);
	put_string(to, LIBRARY | DETAILS, "cause_resource", root ? root->resource : NULL);
	put_time(to, DETAILS, "starved_ns", cause->starved_ns);
	put_count(to, DETAILS, "buffers", cause->buffers, cause->buffers);
	put_count(to, DETAILS, "held", cause->held, cause->held);
	put_thread_time(to, &cause->holder_time);
}

static void put_gap(struct field_writer *to, const struct event *event)
{
	const struct gap *gap = &event->frame->gap;

	put_number(to, DETAILS, "after_sequence", gap->after_sequence);
	put_signed(to, LIBRARY | DETAILS, "missing", gap->missing,
		   event->frame->continuity == CONTINUITY_COUNTED);
	put_cause(to, event->explanation, gap->missing);
	put_string(to, LIBRARY | DETAILS, "detected_by",
		   gap->missing ? gap_evidence_name(gap->detected_by) : NULL);
}

static void put_frame(struct field_writer *to, const struct event *event)
{
	const struct frame *frame = event->frame;

	put_owner(to, LIBRARY, event->owner);
	put_count(to, LIBRARY | DETAILS, "sequence", frame->sequence, !frame->absent);
	put_time(to, LIBRARY, "ready_ns", frame->ready_ns);
	put_time(to, DETAILS, "latency_ns", time_between(frame->ready_ns, event->time_ns));
	put_thread_time(to, &event->explanation->owner_time);
	/* On a timeline, the gap is a mark of its own. */
	if (to->view != VIEW_DETAILS)
		put_gap(to, event);
	put_string(to, LIBRARY | DETAILS, "damage", damage_name(frame->damage));
}

const char *event_name(const struct event *event)
{
	switch (event->kind) {
	case EVENT_RECORD:
		return event->record.name;
	case EVENT_TASK:
		return event->task->engine->name;
	case EVENT_SPAN:
	case EVENT_INSTANT:
		return event->span.name;
	case EVENT_SAMPLE:
		return event->sample.series->name;
	case EVENT_FRAME:
		return event->frame->stream->name;
	case EVENT_STALL:
		return event->stall->stream->name;
	case EVENT_THREAD:
	case EVENT_STACK:
	case EVENT_TRANSFER:
		return event->owner.name;
	case EVENT_LOSS:
		return event->loss.reason;
	case EVENT_NOTE:
		return event->note;
	case EVENT_TALLY:
		return event->tally.name;
	}
	return NULL;
}

void event_write_fields(const struct event *event, struct field_writer *to)
{
	switch (event->kind) {
	case EVENT_RECORD:
		put_record(to, event);
		break;
	case EVENT_TASK:
		put_task(to, event->task);
		break;
	case EVENT_SPAN:
		put_owner(to, LIBRARY, event->owner);
		put_time(to, LIBRARY, "begin_ns",
			 event->span.truncated ? TIME_UNKNOWN : event->span.begin_ns);
		put_string(to, LIBRARY | DETAILS, "track", event->span.track);
		put_time(to, only_if(event->span.element, DETAILS), "own_ns",
			 event->time_ns - event->span.begin_ns - event->span.nested_ns);
		break;
	case EVENT_INSTANT:
		put_owner(to, LIBRARY, event->owner);
		put_string(to, LIBRARY | DETAILS, "track", event->span.track);
		if (event->span.fault)
			put(to, LIBRARY | DETAILS, "message",
			    field_text("message", event->span.fault->message), true);
		break;
	case EVENT_THREAD:
	case EVENT_STACK:
	case EVENT_TRANSFER:
		put_owner(to, LIBRARY, event->owner);
		break;
	case EVENT_SAMPLE:
		put_sample(to, &event->sample);
		break;
	case EVENT_FRAME:
		put_frame(to, event);
		break;
	case EVENT_STALL:
		put_cause(to, event->explanation, true);
		break;
	case EVENT_LOSS:
		put_string(to, LIBRARY | DETAILS, "input", event->input);
		put_count(to, LIBRARY | DETAILS, "records", event->loss.records,
			  event->loss.records);
		break;
	case EVENT_TALLY:
		break;
	case EVENT_NOTE:
		put_string(to, LIBRARY, "input", event->input);
		break;
	}
}

void mark_write_fields(const struct event *event, const struct mark *mark, struct field_writer *to)
{
	if (event->kind == EVENT_TASK)
		put_number(to, DETAILS, "task", event->task->id);
	if (mark->kind == MARK_GAP)
		put_gap(to, event);
	else if (mark->kind != MARK_QUEUE && mark->kind != MARK_PHASE)
		event_write_fields(event, to);
}

void counter_write_fields(const struct report_counter *counter, int64_t begin_ns,
			  struct field_writer *to)
{
	enum series_kind kind = counter->series->kind;

	put_series(to, counter->series);
	put_time(to, LIBRARY, "begin_ns", begin_ns);
	put_real(to, LIBRARY, "total", counter->total);
	put_real(to, LIBRARY, "rate", counter->rate);
	put_real(to, LIBRARY, "last", counter->last);
	put_real(to, LIBRARY, "min", counter->min);
	put_real(to, LIBRARY, "mean", counter->mean);
	put_real(to, LIBRARY, "max", counter->max);
	put_signed(to, LIBRARY, "count", MIN(counter->count, (uint64_t)INT64_MAX),
		   kind == SERIES_DISTRIBUTION);
	put_real(to, LIBRARY, "variance", counter->variance);
	put_real(to, LIBRARY, "coverage", counter->coverage);
	put_number(to, LIBRARY, "estimated", counter->estimated);
	put_real(to, LIBRARY, "ci95", kind == SERIES_AMOUNT ? counter->ci95 : NAN);
	put_string(to, LIBRARY, "reason", counter->reason);
}
