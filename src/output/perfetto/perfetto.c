#include <math.h>

#include "analysis/remarks.h"
#include "output/fields.h"
#include "output/perfetto/flows.h"
#include "output/perfetto/lanes.h"
#include "output/perfetto/packets.h"
#include "output/perfetto/perfetto.h"
#include "output/perfetto/samples.h"
#include "output/perfetto/sched.h"
#include "output/tracks.h"
#include "timeline/timeline.h"

enum { MAX_ROWS = 8192 };

/* Perfetto draws sibling tracks of one name as one row. */
struct row {
	struct row_key {
		struct track_key track;
		uint64_t mark_kind;
	} key;
	struct lanes lanes;
};

struct counter {
	uint64_t serial;
	uint64_t tracks[2]; /* of measured values, and of estimates */
	bool had_partial;
	bool unknown;
	double total;
};

struct perfetto {
	struct consumer consumer;
	const struct pipeline *pipeline;
	struct writer *writer;
	struct perfetto_file file;
	bool started;
	uint64_t groups[PIPELINE_MAX_TIMELINES][TRACK_KINDS];
	struct row *rows;
	struct counter *counters; /* by series id */
	struct flows flows;
	struct remarks untimed;
	struct perfetto_sched sched;
	const struct timeline *sched_timeline;
	bool sched_left_out;
	bool cpus_unknown;
	struct perfetto_samples samples;
	struct field_writer fields;
	struct field *arguments;
	struct buffer name;
	struct buffer owner;
};

static int64_t period_start(const struct perfetto *self)
{
	return time_offset(MAX(pipeline_filter(self->pipeline)->from_ns, 0));
}

static void start(struct perfetto *self)
{
	const struct timeline *main = pipeline_timeline(self->pipeline);

	if (!self->started)
		perfetto_put_clock(&self->file, main ? main->clock : NULL,
				   main ? main->start_ns : 0, period_start(self));
	self->started = true;
}

static uint64_t group_track(struct perfetto *self, const struct timeline *timeline,
			    enum track_kind group)
{
	static const char *const names[] = { "Frames", "Engines", "Threads", "Counters",
					     "Losses and notes" };
	bool aligned = !timeline || timeline == pipeline_timeline(self->pipeline);
	uint64_t *uuid = &self->groups[aligned ? 0 : timeline->index][group];
	char *name;

	if (*uuid)
		return *uuid;
	name = aligned ? xstrdup(names[group])
		       : xasprintf("%s (unaligned, #%u)", names[group], timeline->index + 1);
	*uuid = perfetto_put_track(&self->file, (struct perfetto_track){ name });
	free(name);
	return *uuid;
}

static uint64_t declare_lane(struct perfetto *self, const struct event *event, enum mark_kind kind)
{
	struct track track = track_of(event, &self->name);
	char *name = xasprintf("%s%s%s", track.name,
			       kind == MARK_QUEUE   ? " queue"
			       : kind == MARK_PHASE ? " phases"
						    : "",
			       track.estimated ? " (estimated)" : "");
	uint64_t parent = group_track(self, event->timeline, track.kind);
	uint64_t uuid = perfetto_put_track(&self->file,
					   (struct perfetto_track){ name, track.method, parent });

	free(name);
	return uuid;
}

static void forget_rows(struct perfetto *self)
{
	for (ptrdiff_t i = 0; i < hmlen(self->rows); i++)
		lanes_free(&self->rows[i].lanes);
	hmfree(self->rows);
}

static struct row *row_of(struct perfetto *self, const struct event *event, enum mark_kind kind)
{
	struct row added = { { track_key_of(event), kind } };
	struct row *row = hmgetp_null(self->rows, added.key);

	if (row)
		return row;
	/* A row that is forgotten goes on in new tracks of the same name. */
	if (hmlen(self->rows) == MAX_ROWS)
		forget_rows(self);
	hmputs(self->rows, added);
	return hmgetp(self->rows, added.key);
}

static void add_argument(struct field_writer *writer, const struct field *field)
{
	arrput(container_of(writer, struct perfetto, fields)->arguments, *field);
}

/* With the arguments that were added since the last. */
static void write_slice(struct perfetto *self, struct perfetto_slice slice)
{
	slice.arguments = self->arguments;
	perfetto_put_slice(&self->file, &slice);
	if (self->arguments)
		arrdeln(self->arguments, 0, arrlen(self->arguments));
}

/* `slice` brings the arrows. */
static void write_mark(struct perfetto *self, const struct event *event, const struct mark *mark,
		       struct perfetto_slice slice)
{
	uint64_t *lane = lanes_place(&row_of(self, event, mark->kind)->lanes, mark->begin_ns,
				     mark->end_ns, mark->kind == MARK_SPAN);
	const char *owner = owner_label(&self->owner, mark_owner(event, mark));
	char *name = mark->state ? xasprintf("%s (%s)", mark->name, mark->state) : NULL;

	if (!*lane)
		*lane = declare_lane(self, event, mark->kind);
	slice.track = *lane;
	slice.category = mark_kind_name(mark->kind);
	slice.name = name ? name : mark->name;
	slice.begin_ns = mark->begin_ns;
	slice.end_ns = mark->end_ns > mark->begin_ns ? mark->end_ns : TIME_UNKNOWN;
	mark_write_fields(event, mark, &self->fields);
	if (owner)
		arrput(self->arguments, field_text("process", text_of(owner)));
	if (mark->state)
		arrput(self->arguments, field_text("state", text_of(mark->state)));
	write_slice(self, slice);
	free(name);
}

static void write_marks(struct perfetto *self, const struct event *event,
			struct perfetto_slice arrows)
{
	struct mark marks[EVENT_MAX_MARKS];

	for (size_t i = 0, count = marks_of(event, marks); i < count; i++)
		write_mark(self, event, &marks[i], i ? (struct perfetto_slice){ 0 } : arrows);
	writer_drain(self->writer);
}

static void write_span(struct perfetto *self, const struct event *event)
{
	uint64_t out = flow_id(event->span.flow_out, 0), in = flow_id(event->span.flow_in, 0);

	write_marks(self, event,
		    (struct perfetto_slice){ .outgoing = &out,
					     .outgoing_count = out != 0,
					     .incoming = &in,
					     .incoming_count = in != 0 });
}

static void write_tasks(struct perfetto *self, bool all)
{
	const struct flow_task *held;

	while ((held = flows_take(&self->flows, all)))
		write_marks(self, &held->event,
			    (struct perfetto_slice){ .outgoing = held->outgoing,
						     .outgoing_count = arrlenu(held->outgoing),
						     .incoming = held->incoming,
						     .incoming_count = arrlenu(held->incoming) });
}

static uint64_t declare_counter(struct perfetto *self, const struct event *event, bool rate)
{
	const struct series *series = event->sample.series;
	char *unit = xasprintf("%s%s", empty_if_null(series->unit), rate ? "/s" : "");
	struct perfetto_track track = {
		.description = series->description,
		.parent = group_track(self, event->timeline, TRACK_COUNTER),
		.counter = true,
		.unit = *unit ? unit : NULL,
	};
	uint64_t uuid;

	series_title(&self->name, series);
	buffer_puts(&self->name, series->kind == SERIES_AMOUNT && !rate ? " (running total)" : "");
	buffer_puts(&self->name, event->sample.estimated ? " (estimated)" : "");
	track.name = buffer_string(&self->name);
	uuid = perfetto_put_track(&self->file, track);
	free(unit);
	return uuid;
}

/* A counter track cannot have a hole, so the place where one starts is marked as a loss. */
static void write_unknown(struct perfetto *self, const struct event *event)
{
	const char *reason = event->sample.reason;
	char *text = xasprintf("%s is unknown from here%s%s",
			       series_title(&self->name, event->sample.series), reason ? ": " : "",
			       empty_if_null(reason));
	struct event loss = *event;

	loss.kind = EVENT_LOSS;
	loss.time_ns = sample_begin(event);
	loss.loss = (struct loss){ 0, text };
	write_marks(self, &loss, (struct perfetto_slice){ 0 });
	free(text);
}

static void write_sample(struct perfetto *self, const struct event *event)
{
	const struct sample *sample = &event->sample;
	struct counter *counter = array_slot(self->counters, sample->series->subject.id);
	uint64_t *track = &counter->tracks[sample->estimated];
	int64_t begin_ns = sample_begin(event);
	bool amount = sample->series->kind == SERIES_AMOUNT;
	bool rate = amount && sample->begin_ns != TIME_UNKNOWN;
	double value = sample->value;

	if (counter->serial != sample->series->serial)
		*counter = (struct counter){ sample->series->serial };
	if (!sample_is_charted(sample, &counter->had_partial) ||
	    (rate && begin_ns == event->time_ns))
		return;
	if (!isfinite(value) && !counter->unknown)
		write_unknown(self, event);
	counter->unknown = !isfinite(value);
	if (counter->unknown)
		return;
	if (rate)
		value *= (double)NS_PER_S / (event->time_ns - begin_ns);
	else if (amount)
		value = counter->total += value;
	if (!*track)
		*track = declare_counter(self, event, rate);
	perfetto_put_value(&self->file, *track, begin_ns, value);
	writer_drain(self->writer);
}

/* Perfetto shows a thread in its last known state, so what is unknown is marked beside it. */
static void write_interval(struct perfetto *self, const struct event *event)
{
	const struct thread_interval *interval = event->interval;
	struct mark unknown = { MARK_LOSS, "state unknown", interval->begin_ns, event->time_ns };
	enum thread_state next = interval->next_state;

	if (!self->sched_timeline)
		self->sched_timeline = event->timeline;
	if (event->timeline != self->sched_timeline) {
		self->sched_left_out = true;
		return;
	}
	self->cpus_unknown |= interval->state == THREAD_RUNNING && !interval->cpu;
	perfetto_sched_add(&self->sched, event);
	if (interval->state == THREAD_UNKNOWN && self->sched.cpus) {
		/* No switch or wake-up will say what a thread did that left a CPU unseen. */
		if (next != THREAD_UNKNOWN && next != THREAD_RUNNING && !interval->waker.cpu)
			arrput(self->arguments,
			       field_text("next_state", text_of(thread_state_name(next))));
		if (interval->begin_ns < event->time_ns || arrlen(self->arguments))
			write_mark(self, event, &unknown, (struct perfetto_slice){ 0 });
	}
	writer_drain(self->writer);
}

static void consume(struct consumer *consumer, const struct event *event)
{
	struct perfetto *self = container_of(consumer, struct perfetto, consumer);

	if (event->time_ns == TIME_UNKNOWN || !pipeline_timeline(self->pipeline)) {
		remarks_add(&self->untimed, event);
		return;
	}
	start(self);
	if (event->kind == EVENT_TASK) {
		flows_add(&self->flows, event);
		write_tasks(self, false);
	} else if (event->kind == EVENT_THREAD) {
		write_interval(self, event);
	} else if (event->kind == EVENT_STACK) {
		perfetto_samples_add(&self->samples, event);
		writer_drain(self->writer);
	} else if (event->kind == EVENT_SAMPLE) {
		write_sample(self, event);
	} else if (event->kind & (EVENT_SPAN | EVENT_INSTANT)) {
		write_span(self, event);
	} else {
		write_marks(self, event, (struct perfetto_slice){ 0 });
	}
}

static void write_untimed(struct perfetto *self, uint64_t *track, const char *category,
			  const char *text, uint64_t records)
{
	struct perfetto_slice slice = { 0, category, text, period_start(self), TIME_UNKNOWN };

	if (!*track)
		*track = perfetto_put_track(
			&self->file,
			(struct perfetto_track){ "With no known time",
						 .parent = group_track(self, NULL, TRACK_LOSSES) });
	slice.track = *track;
	if (records)
		arrput(self->arguments, field_unsigned("records", records));
	write_slice(self, slice);
}

struct perfetto *perfetto_begin(struct pipeline *pipeline, struct writer *writer)
{
	struct perfetto *self = xcalloc(1, sizeof(*self));

	self->consumer = (struct consumer){
		MARK_EVENTS | EVENT_THREAD | EVENT_STACK | EVENT_SAMPLE | EVENT_NOTE, consume
	};
	self->pipeline = pipeline;
	self->writer = writer;
	self->file.out = &writer->buffer;
	self->sched.file = self->samples.file = &self->file;
	self->fields = (struct field_writer){ VIEW_DETAILS, add_argument };
	pipeline_subscribe(pipeline, &self->consumer);
	return self;
}

void perfetto_end(struct perfetto *self)
{
	const struct timeline *main = pipeline_timeline(self->pipeline);
	uint64_t track = 0;

	start(self);
	write_tasks(self, true);
	perfetto_sched_end(&self->sched);
	array_each(loss, self->untimed.losses)
		write_untimed(self, &track, "loss", loss->reason, loss->records);
	array_each(note, self->untimed.notes)
		write_untimed(self, &track, "note", note->text, 0);
	if (self->flows.left_out)
		write_untimed(self, &track, "note",
			      "arrows were left out: the awaited task is filtered out, far away, "
			      "or drawn after the one that waited",
			      self->flows.left_out);
	if (self->sched_left_out)
		write_untimed(
			self, &track, "note",
			"scheduling is that of the first kernel trace; export the others apart", 0);
	if (self->cpus_unknown)
		write_untimed(
			self, &track, "note",
			"threads' states were left out where their CPU is unknown; record with -a",
			0);
	if (self->samples.left_out)
		write_untimed(
			self, &track, "note",
			"stack samples are those of the main event, on the first input's clock", 0);
	perfetto_samples_free(&self->samples);
	if (main)
		perfetto_put_end(&self->file,
				 MIN(main->end_ns, pipeline_filter(self->pipeline)->to_ns));
	forget_rows(self);
	arrfree(self->arguments);
	arrfree(self->counters);
	flows_free(&self->flows);
	remarks_free(&self->untimed);
	buffer_free(&self->name);
	buffer_free(&self->owner);
	free(self);
}
