#include <math.h>

#include "output/encode/csv.h"
#include "output/events/csv.h"
#include "output/fields.h"
#include "output/tracks.h"
#include "timeline/timeline.h"

#define HEADING                                                                                    \
	"time_ns,duration_ns,kind,source,track,name,labels,value,unit,state,pid,tid,process,"      \
	"timeline,details\n"

struct row {
	int64_t time_ns;
	int64_t duration_ns;
	const char *kind;
	const char *track;
	const char *name;
	const struct series *series;
	double value;
	const char *unit;
	const char *state;
	const struct owner *owner;
};

static void put_unless(struct buffer *out, int64_t value, int64_t unknown)
{
	if (value == unknown)
		csv_text(out, NULL);
	else
		csv_integer(out, value);
}

static void write_row(struct events_csv *csv, const struct event *event, const struct row *row)
{
	struct buffer *out = &csv->writer->buffer;

	put_unless(out, row->time_ns, TIME_UNKNOWN);
	put_unless(out, row->duration_ns, TIME_UNKNOWN);
	csv_text(out, row->kind);
	csv_text(out, event->source);
	csv_text(out, row->track);
	csv_text(out, row->name);
	if (row->series)
		csv_labels(out, row->series);
	else
		csv_text(out, NULL);
	csv_number(out, row->value);
	csv_text(out, row->unit);
	csv_text(out, row->state);
	put_unless(out, row->owner->pid, PID_UNKNOWN);
	put_unless(out, row->owner->tid, PID_UNKNOWN);
	csv_text(out, row->owner->name);
	put_unless(out, row->time_ns == TIME_UNKNOWN ? -1 : (int64_t)event->timeline->index, -1);
	csv_text(out, csv->details.size ? buffer_string(&csv->details) : NULL);
	csv_end_row(out);
	csv->details.size = 0;
}

/* Begins the next "key=value", whose value the caller appends. */
static struct buffer *detail(struct events_csv *csv, struct text key)
{
	if (csv->details.size)
		buffer_putc(&csv->details, ';');
	buffer_put_text(&csv->details, key);
	buffer_putc(&csv->details, '=');
	return &csv->details;
}

static void put_detail(struct field_writer *writer, const struct field *field)
{
	struct buffer *out = detail(container_of(writer, struct events_csv, fields), field->name);

	if (field->type == FIELD_TEXT)
		buffer_put_text(out, field->bytes);
	else if (field->type == FIELD_REAL)
		buffer_put_real(out, field->real, 12);
	else if (field->type == FIELD_SIGNED)
		buffer_put_signed(out, field->signed_number);
	else
		buffer_put_decimal(out, field->number);
}

static void add_producers(struct events_csv *csv, const struct task *task)
{
	size_t known = 0;

	for (size_t i = 0; i < task->wait_count; i++) {
		if (!task->waits[i].task_id)
			continue;
		if (known++)
			buffer_putc(&csv->details, ' ');
		else
			detail(csv, text_of("waited_for"));
		buffer_put_decimal(&csv->details, task->waits[i].task_id);
	}
}

static bool has_duration(const struct event *event, const struct mark *mark)
{
	if (mark->kind == MARK_FRAME)
		return time_between(event->frame->ready_ns, event->time_ns) != TIME_UNKNOWN;
	return !mark->state && mark->kind != MARK_INSTANT;
}

static void write_mark(struct events_csv *csv, const struct event *event, const struct mark *mark)
{
	struct track track = track_of(event, &csv->label);
	struct row row = {
		.time_ns = mark->begin_ns,
		.duration_ns =
			has_duration(event, mark) ? mark->end_ns - mark->begin_ns : TIME_UNKNOWN,
		.kind = mark_kind_name(mark->kind),
		.track = track.device,
		.name = mark->name,
		.value = NAN,
		.state = mark->state
				 ?: track.estimated ? "estimated"
						    : NULL,
		.owner = mark_owner(event, mark),
	};

	if (event->kind == EVENT_FRAME) {
		row.value = mark->kind == MARK_GAP ? event->frame->gap.missing : 1;
		row.unit = "frames";
	}
	mark_write_fields(event, mark, &csv->fields);
	if (mark->kind == MARK_TASK)
		add_producers(csv, event->task);
	write_row(csv, event, &row);
}

static void write_sample(struct events_csv *csv, const struct event *event)
{
	const struct sample *sample = &event->sample;
	const struct series *series = sample->series;
	struct row row = {
		.time_ns = sample_begin(event),
		.duration_ns = time_between(sample->begin_ns, event->time_ns),
		/* A kind of its own, so that adding up the amounts counts nothing twice. */
		.kind = sample->partial ? "glimpse" : series_kind_name(series->kind),
		.track = track_of(event, &csv->label).device,
		.name = series->name,
		.series = series,
		.value = sample->value,
		.unit = series->unit,
		.owner = &event->owner,
	};

	if (!isfinite(sample->value))
		row.state = "unknown";
	else if (sample->estimated)
		row.state = "estimated";
	event_write_fields(event, &csv->fields);
	write_row(csv, event, &row);
}

static void write_remark(struct events_csv *csv, const struct event *event)
{
	bool loss = event->kind == EVENT_LOSS;
	struct row row = {
		.time_ns = event->time_ns,
		.duration_ns = TIME_UNKNOWN,
		.kind = loss ? "loss" : "note",
		.track = event->input,
		.name = event_name(event),
		.value = loss && event->loss.records ? (double)event->loss.records : NAN,
		.unit = loss ? "records" : NULL,
		.owner = &NO_OWNER,
	};

	write_row(csv, event, &row);
}

static void consume(struct consumer *consumer, const struct event *event)
{
	struct events_csv *csv = container_of(consumer, struct events_csv, consumer);
	struct mark marks[EVENT_MAX_MARKS];

	if (event->kind == EVENT_SAMPLE)
		write_sample(csv, event);
	else if (event->kind & (EVENT_LOSS | EVENT_NOTE))
		write_remark(csv, event);
	else
		for (size_t i = 0, count = marks_of(event, marks); i < count; i++)
			write_mark(csv, event, &marks[i]);
	writer_drain(csv->writer);
}

void events_csv_begin(struct events_csv *csv, struct pipeline *pipeline, struct writer *writer)
{
	*csv = (struct events_csv){ { MARK_EVENTS | EVENT_SAMPLE | EVENT_NOTE, consume },
				    writer,
				    .fields = { VIEW_DETAILS, put_detail } };
	buffer_puts(&writer->buffer, HEADING);
	pipeline_subscribe(pipeline, &csv->consumer);
}

void events_csv_end(struct events_csv *csv)
{
	buffer_free(&csv->details);
	buffer_free(&csv->label);
}
