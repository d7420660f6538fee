#include <math.h>

#include "output/encode/csv.h"
#include "output/report/csv.h"
#include "output/report/findings.h"

struct row {
	const char *source;
	const char *name;
	const struct series *series; /* for its labels; or NULL */
	const char *kind;
	double value;
	const char *unit;
	double rate;
	double min;
	double max;
	double ci95;
	double coverage;
	const char *remark;
};

static struct row row_of(const char *source, const char *name, const char *kind, double value,
			 const char *unit)
{
	return (struct row){ source, name, NULL, kind, value, unit, NAN, NAN, NAN, NAN, NAN };
}

static void put_row(struct buffer *out, const struct report *report, struct row row)
{
	csv_integer(out, report->from_ns + report->duration_ns);
	csv_integer(out, report->duration_ns);
	csv_text(out, row.source);
	csv_text(out, row.name);
	if (row.series)
		csv_labels(out, row.series);
	else
		csv_text(out, NULL);
	csv_text(out, row.kind);
	csv_number(out, row.value);
	csv_text(out, row.unit);
	csv_number(out, row.rate);
	csv_number(out, row.min);
	csv_number(out, row.max);
	csv_number(out, row.ci95);
	csv_number(out, row.coverage);
	csv_text(out, row.remark);
	csv_end_row(out);
}

static struct row counter_row(const struct report_counter *counter)
{
	const struct series *series = counter->series;
	struct row row = row_of(series->subject.source, series->name, "amount", counter->total,
				series->unit);

	if (series->kind == SERIES_AMOUNT) {
		row.rate = counter->rate;
		row.ci95 = counter->estimated ? counter->ci95 : NAN;
	} else {
		row.kind = series_kind_name(series->kind);
		row.value = counter->mean;
		row.min = counter->min;
		row.max = counter->max;
	}
	row.series = series;
	row.coverage = counter->coverage;
	row.remark = counter->reason ? counter->reason : counter->estimated ? "estimated" : NULL;
	return row;
}

static void put_engines(struct buffer *out, const struct report *report)
{
	array_each(item, report->engines) {
		const struct engine *engine = item->engine;
		const char *source = engine->subject.source;
		struct row busy = row_of(source, engine->name, "busy", item->busy_percent, "%");

		busy.remark = engine->estimated ? "estimated" : NULL;
		put_row(out, report, busy);
		put_row(out, report, row_of(source, engine->name, "tasks", item->tasks, NULL));
	}
}

static void put_frame_streams(struct buffer *out, const struct report *report)
{
	array_each(item, report->frame_streams) {
		const char *source = item->stream->subject.source, *name = item->stream->name;
		struct row frames = row_of(source, name, "frames", item->frames, NULL);

		frames.rate = item->fps;
		put_row(out, report, frames);
		put_row(out, report, row_of(source, name, "dropped", stream_dropped(item), NULL));
		put_row(out, report, row_of(source, name, "damaged", stream_damaged(item), NULL));
	}
}

static void put_remark(struct buffer *out, const struct report *report, const char *source,
		       const char *kind, double value, const char *text)
{
	struct row row = row_of(source, NULL, kind, value, NULL);

	row.remark = text;
	put_row(out, report, row);
}

void report_write_csv(const struct report *report, size_t known_notes, struct writer *writer)
{
	struct buffer *out = &writer->buffer;

	put_engines(out, report);
	array_each(span, report->spans)
		put_row(out, report, row_of(span->source, span->name, "spans", span->count, NULL));
	array_each(counter, report->counters)
		put_row(out, report, counter_row(counter));
	put_frame_streams(out, report);
	array_each(finding, report->findings) {
		char *text = finding_whole_text(finding);

		put_remark(out, report, NULL, "finding", NAN, text);
		free(text);
	}
	array_each(loss, report->losses)
		put_remark(out, report, loss->source, "loss",
			   loss->records ? (double)loss->records : NAN, loss->reason);
	for (size_t i = known_notes; i < arrlenu(report->notes); i++)
		put_remark(out, report, report->notes[i].source, "note", NAN,
			   report->notes[i].text);
	writer_drain(writer);
}
