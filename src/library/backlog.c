/* Gives each kind of event its fields. Their names are kept for good: see docs/library.md. */
#include <math.h>

#include "base/bytes.h"
#include "library/event.h"
#include "timeline/timeline.h"

static void add(struct backlog *to, struct socscope_field field)
{
	arrput(to->open_fields, field);
}

static void add_integer(struct backlog *to, const char *name, int64_t value, bool known)
{
	add(to,
	    (struct socscope_field){ name, known ? SOCSCOPE_FIELD_SIGNED : SOCSCOPE_FIELD_UNKNOWN,
				     .integer = value });
}

static void add_time(struct backlog *to, const char *name, int64_t ns)
{
	add_integer(to, name, ns, ns != TIME_UNKNOWN);
}

static void add_unsigned(struct backlog *to, const char *name, uint64_t value)
{
	add(to, (struct socscope_field){ name, SOCSCOPE_FIELD_UNSIGNED, .integer = value });
}

static void add_unknown(struct backlog *to, const char *name)
{
	add(to, (struct socscope_field){ name, SOCSCOPE_FIELD_UNKNOWN });
}

static void add_real(struct backlog *to, const char *name, double value)
{
	add(to, (struct socscope_field){
			name, isfinite(value) ? SOCSCOPE_FIELD_REAL : SOCSCOPE_FIELD_UNKNOWN,
			.real = value });
}

static void add_bytes(struct backlog *to, const char *name, enum socscope_field_type type,
		      struct text bytes)
{
	add(to, (struct socscope_field){ name, type, bytes.size,
					 .bytes = arena_text(&to->arena, bytes) });
}

static void add_string(struct backlog *to, const char *name, const char *string)
{
	if (string)
		add_bytes(to, name, SOCSCOPE_FIELD_TEXT, text_of(string));
	else
		add_unknown(to, name);
}

static size_t begin_list(const struct backlog *to)
{
	return arrlenu(to->open_fields);
}

/* Replaces the fields that were added since begin_list() with a list of them. */
static void end_list(struct backlog *to, const char *name, size_t first)
{
	struct socscope_field list = { name, SOCSCOPE_FIELD_LIST, begin_list(to) - first };

	if (list.size) {
		list.elements =
			arena_copy(&to->arena, to->open_fields + first, list.size * sizeof(list));
		arrsetlen(to->open_fields, first);
	}
	add(to, list);
}

static void add_array(struct backlog *to, const char *name, const struct field *field)
{
	size_t list = begin_list(to), size = field->element_size;

	for (size_t at = 0; at + size <= field->bytes.size; at += size) {
		if (field->element_signed)
			add_integer(to, "", load_signed(field->bytes.data + at, size), true);
		else
			add_unsigned(to, "", load_unsigned(field->bytes.data + at, size));
	}
	end_list(to, name, list);
}

static void add_record_field(struct backlog *to, const struct field *field)
{
	const char *name = arena_text(&to->arena, field->name);

	switch (field->type) {
	case FIELD_NULL:
		add_unknown(to, name);
		break;
	case FIELD_UNSIGNED:
	case FIELD_HEX:
		add_unsigned(to, name, field->number);
		break;
	case FIELD_SIGNED:
		add_integer(to, name, field->signed_number, true);
		break;
	case FIELD_REAL:
		add_real(to, name, field->real);
		break;
	case FIELD_TEXT:
		add_bytes(to, name, SOCSCOPE_FIELD_TEXT, field->bytes);
		break;
	case FIELD_BYTES:
		add_bytes(to, name, SOCSCOPE_FIELD_BYTES, field->bytes);
		break;
	case FIELD_ARRAY:
		add_array(to, name, field);
		break;
	}
}

static const char *add_record(struct backlog *to, const struct event *event)
{
	const struct record *record = &event->record;

	for (size_t i = 0; i < record->field_count; i++)
		add_record_field(to, &record->fields[i]);
	/* The prefix, which is the kernel's own, keeps these apart from the record's fields. */
	add_unsigned(to, "common_raw_time", record->raw_time);
	if (record->cpu >= 0) {
		add_unsigned(to, "common_cpu", record->cpu);
		add_integer(to, "common_tid", event->owner.tid, event->owner.tid != PID_UNKNOWN);
		add_string(to, "common_thread", event->owner.name);
	}
	return record->name;
}

static void add_owner(struct backlog *to, struct owner owner)
{
	add_integer(to, "pid", owner.pid, owner.pid != PID_UNKNOWN);
	add_integer(to, "tid", owner.tid, owner.tid != PID_UNKNOWN);
	add_string(to, "process", owner.name);
}

static void add_phases(struct backlog *to, const struct task *task)
{
	size_t phases = begin_list(to);

	for (size_t i = 0; i < task->phase_count; i++) {
		size_t phase = begin_list(to);

		add_time(to, "begin_ns", task->phases[i].begin_ns);
		add_time(to, "end_ns", task->phases[i].end_ns);
		end_list(to, task->phases[i].name, phase);
	}
	end_list(to, "phases", phases);
}

static const char *add_task(struct backlog *to, const struct task *task)
{
	size_t waits;

	add_unsigned(to, "id", task->id);
	add_unsigned(to, "unit", task->unit);
	add_string(to, "state", task_state_name(task->state));
	add_unsigned(to, "estimated", task->engine->estimated);
	add_owner(to, task->owner);
	add_time(to, "submit_ns", task->submit_ns);
	add_time(to, "begin_ns", task->begin_ns);
	add_time(to, "end_ns", task->end_ns);
	add_phases(to, task);
	waits = begin_list(to);
	for (size_t i = 0; i < task->wait_count; i++)
		add_integer(to, "", task->waits[i].task_id, task->waits[i].task_id);
	end_list(to, "waits_on", waits);
	return task->engine->name;
}

static const char *add_span(struct backlog *to, const struct event *event)
{
	add_owner(to, event->owner);
	if (event->kind == EVENT_SPAN)
		add_time(to, "begin_ns",
			 event->span.truncated ? TIME_UNKNOWN : event->span.begin_ns);
	return event->span.name;
}

static void add_series(struct backlog *to, const struct series *series)
{
	size_t labels = begin_list(to);

	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		add_string(to, series->labels[i].key, series->labels[i].value);
	end_list(to, "labels", labels);
	add_string(to, "kind", series_kind_name(series->kind));
	add_string(to, "engine", series->engine);
	add_string(to, "quantity", series->quantity);
	add_string(to, "unit", series->unit);
	add_unsigned(to, "aggregate", series->aggregate);
}

static const char *add_sample(struct backlog *to, const struct sample *sample)
{
	add_series(to, sample->series);
	add_time(to, "begin_ns", sample->begin_ns);
	add_real(to, "value", sample->value);
	add_unsigned(to, "estimated", sample->estimated);
	add_real(to, "ci95", sample->estimated ? sample->ci95 : NAN);
	add_string(to, "reason", isfinite(sample->value) ? NULL : sample->reason);
	return sample->series->name;
}

static const char *add_frame(struct backlog *to, const struct event *event)
{
	const struct frame *frame = event->frame;

	add_owner(to, event->owner);
	add_unsigned(to, "sequence", frame->sequence);
	add_time(to, "ready_ns", frame->ready_ns);
	add_integer(to, "missing", frame->gap.missing, frame->continuous || frame->gap.missing);
	add_string(to, "cause", frame->gap.missing ? gap_cause_name(frame->gap.cause) : NULL);
	return frame->stream->name;
}

/* Returns the event's name. */
static const char *add_fields(struct backlog *to, const struct event *event)
{
	switch (event->kind) {
	case EVENT_RECORD:
		return add_record(to, event);
	case EVENT_TASK:
		return add_task(to, event->task);
	case EVENT_SPAN:
	case EVENT_INSTANT:
		return add_span(to, event);
	case EVENT_SAMPLE:
		return add_sample(to, &event->sample);
	case EVENT_FRAME:
		return add_frame(to, event);
	case EVENT_LOSS:
		add_string(to, "input", event->input);
		if (event->loss.records)
			add_unsigned(to, "records", event->loss.records);
		else
			add_unknown(to, "records");
		return event->loss.reason;
	default:
		add_string(to, "input", event->input);
		return event->note;
	}
}

static void end_event(struct backlog *to, struct socscope_event event)
{
	end_list(to, "", 0);
	event.fields = arrpop(to->open_fields);
	event.name = event.name ? arena_string(&to->arena, event.name) : "";
	arrput(to->events, event);
}

void backlog_add_event(struct backlog *backlog, const struct event *event)
{
	/* A partial sample repeats part of a later sample, so a caller's sums would count it twice.
	 */
	if (event->kind == EVENT_SAMPLE && event->sample.partial)
		return;
	end_event(backlog, (struct socscope_event){ (enum socscope_event_kind)event->kind,
						    event->source, add_fields(backlog, event),
						    event->time_ns, event->timeline->index });
}

void backlog_add_counter(struct backlog *backlog, const struct report_counter *counter,
			 int64_t begin_ns)
{
	const struct series *series = counter->series;
	const struct timeline *timeline = series->subject.timeline;

	add_series(backlog, series);
	add_time(backlog, "begin_ns", begin_ns);
	add_real(backlog, "total", counter->total);
	add_real(backlog, "rate", counter->rate);
	add_real(backlog, "last", counter->last);
	add_real(backlog, "min", counter->min);
	add_real(backlog, "mean", counter->mean);
	add_real(backlog, "max", counter->max);
	add_integer(backlog, "count", MIN(counter->count, (uint64_t)INT64_MAX),
		    series->kind == SERIES_DISTRIBUTION);
	add_real(backlog, "variance", counter->variance);
	add_real(backlog, "coverage", counter->coverage);
	add_unsigned(backlog, "estimated", counter->estimated);
	add_real(backlog, "ci95", series->kind == SERIES_AMOUNT ? counter->ci95 : NAN);
	add_string(backlog, "reason", counter->reason);
	end_event(backlog,
		  (struct socscope_event){ SOCSCOPE_EVENT_COUNTER, series->subject.source,
					   series->name, timeline->end_ns, timeline->index });
}

void backlog_clear(struct backlog *backlog)
{
	if (!arrlen(backlog->events))
		return;
	arrdeln(backlog->events, 0, arrlen(backlog->events));
	arena_free(&backlog->arena);
}

void backlog_free(struct backlog *backlog)
{
	arrfree(backlog->events);
	arrfree(backlog->open_fields);
	arena_free(&backlog->arena);
}
