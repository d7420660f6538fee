#include <math.h>

#include "base/embedded.h"
#include "output/field_formats.h"
#include "output/html/detail.h"
#include "output/html/html.h"
#include "output/html/tracks.h"
#include "output/report/json.h"
#include "output/report/tables.h"
#include "timeline/timeline.h"

#define TABLES_LIMIT (256 * KIB)

struct html {
	struct consumer consumer;
	const struct report *report;
	const struct pipeline *pipeline;
	struct html_tracks tracks;
	struct html_detail detail;
	struct buffer owner;
};

/* Every mark begins as [track, begin, duration, ...; web/types.d.ts has the rest. */
static bool open_mark(struct html *html, const struct html_track *track, int64_t begin_ns,
		      int64_t end_ns, struct json_out *json)
{
	if (!html_detail_open(&html->detail, begin_ns, end_ns, json))
		return false;
	put_array(json, NULL);
	put_unsigned(json, NULL, track - html->tracks.list);
	put_signed(json, NULL, begin_ns);
	put_signed(json, NULL, end_ns - begin_ns);
	return true;
}

static void close_mark(struct html *html, struct json_out *json)
{
	end_array(json);
	html_detail_close(&html->detail);
}

static void put_waits(struct json_out *json, const struct task *task)
{
	if (!task->wait_count)
		return;
	put_array(json, "waits");
	for (const struct task_wait *wait = task->waits; wait < task->waits + task->wait_count;
	     wait++) {
		put_array(json, NULL);
		put_unsigned(json, NULL, wait->task_id);
		put_string(json, NULL, wait->engine ? wait->engine->name : NULL);
		end_array(json);
	}
	end_array(json);
}

static void put_details(struct html *html, struct json_out *json, const struct event *event,
			const struct mark *mark)
{
	const char *owner = owner_label(&html->owner, mark_owner(event, mark));
	struct json_fields fields = json_fields(json, VIEW_DETAILS);

	put_object(json, NULL);
	if (mark->state)
		put_string(json, "state", mark->state);
	if (owner && mark->kind != MARK_QUEUE && mark->kind != MARK_PHASE)
		put_string(json, "process", owner);
	mark_write_fields(event, mark, &fields.writer);
	if (mark->kind == MARK_TASK)
		put_waits(json, event->task);
	if (mark->kind == MARK_SPAN && event->span.flow_out)
		put_unsigned(json, "flow_out", event->span.flow_out);
	if (mark->kind == MARK_SPAN && event->span.flow_in)
		put_unsigned(json, "flow_in", event->span.flow_in);
	end_object(json);
}

static void add_marks(struct html *html, const struct event *event)
{
	struct mark marks[EVENT_MAX_MARKS];
	size_t count = marks_of(event, marks);
	struct html_track *track;
	struct json_out json;

	/* Losses pass every filter. */
	if (!count || marks->begin_ns > html->tracks.to_ns ||
	    (event->kind == EVENT_LOSS && html->tracks.from_ns > MAX(event->time_ns, 0)))
		return;
	track = html_track_of(&html->tracks, event);
	for (const struct mark *mark = marks; mark < marks + count; mark++) {
		html_tracks_add_mark(&html->tracks, track, event, mark);
		if (!open_mark(html, track, mark->begin_ns, mark->end_ns, &json))
			continue;
		put_string(&json, NULL, mark_kind_name(mark->kind));
		put_string(&json, NULL, mark->name);
		put_details(html, &json, event, mark);
		close_mark(html, &json);
	}
}

static void add_value(struct html *html, struct html_track *track, int64_t begin_ns, int64_t end_ns,
		      double value)
{
	struct json_out json;

	/* A track holds either stretches or moments, since their weights do not add up. */
	if (!isfinite(value) || track->momentary != (begin_ns == end_ns))
		return;
	html_tracks_add_value(&html->tracks, track, begin_ns, end_ns, value);
	if (!open_mark(html, track, begin_ns, end_ns, &json))
		return;
	put_real(&json, NULL, value);
	close_mark(html, &json);
}

static void end_level(struct html *html, struct html_track *track, int64_t end_ns)
{
	if (end_ns > track->level_ns && isfinite(track->level)) {
		add_value(html, track, track->level_ns, end_ns, track->level);
		track->previous_stood_ns = end_ns - track->level_ns;
	}
	track->level = NAN;
	track->level_ns = end_ns;
}

static void add_sample(struct html *html, const struct event *event)
{
	const struct sample *sample = &event->sample;
	struct html_track *track = html_track_of(&html->tracks, event);
	enum series_kind kind = sample->series->kind;

	if (!track)
		return;
	track->estimated |= sample->estimated;
	if (!sample_is_charted(sample, &track->had_partial))
		return;
	if (kind == SERIES_LEVEL && (sample->series->held || sample->begin_ns == TIME_UNKNOWN)) {
		end_level(html, track, event->time_ns);
		track->level = sample->value;
	} else if (isfinite(sample->value)) {
		track->momentary = kind == SERIES_DISTRIBUTION || sample->begin_ns == TIME_UNKNOWN;
		add_value(html, track, track->momentary ? event->time_ns : sample_begin(event),
			  event->time_ns, sample->value);
	}
}

/* Unless a level is held, its last reading stands only as long as the one before did. */
static void end_levels(struct html *html)
{
	array_each(track, html->tracks.list) {
		int64_t end_ns = MIN(track->timeline->end_ns, html->tracks.to_ns);

		if (!track->series)
			continue;
		if (!track->series->held && track->previous_stood_ns)
			end_ns = MIN(end_ns, track->level_ns + track->previous_stood_ns);
		end_level(html, track, MAX(end_ns, track->level_ns + 1));
	}
}

static void consume(struct consumer *consumer, const struct event *event)
{
	struct html *html = container_of(consumer, struct html, consumer);

	if (event->kind == EVENT_SAMPLE)
		add_sample(html, event);
	else
		add_marks(html, event);
}

/* Without the long lists, which the timeline and the tables show. */
static void put_summary(const struct report *report, struct json_out *json)
{
	struct report summary = *report;

	summary.engines = NULL;
	summary.counters = NULL;
	summary.spans = NULL;
	summary.threads = NULL;
	summary.frame_streams = NULL;
	array_each(stream, report->frame_streams) {
		arrput(summary.frame_streams, *stream);
		arrlast(summary.frame_streams).late = NULL;
		arrlast(summary.frame_streams).gaps = NULL;
	}
	report_write_json(&summary, json, "report");
	arrfree(summary.frame_streams);
}

static void put_tables(const struct report *report, struct json_out *json)
{
	struct writer text = { .fd = -1 };

	write_traffic_table(report, &text);
	write_frame_tables(report, &text);
	write_engine_tables(report, &text);
	write_thread_tables(report, &text);
	write_counter_tables(report, &text);
	if (text.buffer.size > TABLES_LIMIT) {
		text.buffer.size = TABLES_LIMIT;
		buffer_puts(&text.buffer, "...\n\nThe rest is in the text report.\n");
	}
	put_text(json, "figures", buffer_text(&text.buffer));
	buffer_free(&text.buffer);
}

static void put_data(struct html *html, struct buffer *out)
{
	struct json_out json = { out };

	put_object(&json, NULL);
	put_summary(html->report, &json);
	put_tables(html->report, &json);
	html_tracks_write(&html->tracks, pipeline_timeline(html->pipeline),
			  !html_detail_is_whole(&html->detail), &json);
	html_detail_write(&html->detail, &json);
	end_object(&json);
}

/* The scripts become one module, in which they need not import each other. */
static void put_file(struct buffer *out, struct text name)
{
	struct arena arena = { 0 };
	struct text rest = embedded_read(embedded_web, arena_text(&arena, name), &arena), line;

	while (text_take_line(&rest, &line)) {
		if (text_starts(line, "import "))
			continue;
		buffer_put_text(out, line);
		buffer_putc(out, '\n');
	}
	arena_free(&arena);
}

void html_write(struct html *html, struct writer *writer)
{
	struct arena arena = { 0 };
	struct text rest = embedded_read(embedded_web, "page.html", &arena), line;

	end_levels(html);
	while (text_take_line(&rest, &line)) {
		if (text_is(line, "@data"))
			put_data(html, &writer->buffer);
		else if (text_take(&line, "@include "))
			put_file(&writer->buffer, line);
		else
			buffer_put_text(&writer->buffer, line);
		buffer_putc(&writer->buffer, '\n');
		writer_drain(writer);
	}
	arena_free(&arena);
}

struct html *html_new(const struct report *report, struct pipeline *pipeline)
{
	struct html *html = xcalloc(1, sizeof(*html));

	html->consumer = (struct consumer){ MARK_EVENTS | EVENT_SAMPLE, consume };
	html->report = report;
	html->pipeline = pipeline;
	html_tracks_init(&html->tracks, report);
	html_detail_init(&html->detail, report);
	pipeline_subscribe(pipeline, &html->consumer);
	return html;
}

void html_free(struct html *html)
{
	html_tracks_free(&html->tracks);
	html_detail_free(&html->detail);
	buffer_free(&html->owner);
	free(html);
}
