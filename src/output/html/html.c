#include "output/html/html.h"
#include "base/embedded.h"
#include "output/encode/packed.h"
#include "output/html/events.h"
#include "output/html/findings.h"
#include "output/report/json.h"

/* The flame graph has the rest. */
enum { MAX_FUNCTION_ROWS = 2000 };

struct html {
	struct consumer consumer;
	const struct report *report;
	const struct pipeline *pipeline;
	struct html_events events;
};

static void consume(struct consumer *consumer, const struct event *event)
{
	html_events_add(&container_of(consumer, struct html, consumer)->events, event);
}

static void put_report(const struct report *report, struct json_out *json)
{
	struct report brief = *report;

	brief.profiles = array_copy(brief.profiles);
	array_each(profile, brief.profiles) {
		profile->functions = array_copy(profile->functions);
		if (arrlen(profile->functions) > MAX_FUNCTION_ROWS)
			arrsetlen(profile->functions, MAX_FUNCTION_ROWS);
	}
	report_write_json(&brief, json, "report");
	array_each(profile, brief.profiles)
		arrfree(profile->functions);
	arrfree(brief.profiles);
}

static void put_bulk(struct html *html, struct json_out *json)
{
	const struct timeline *main = pipeline_timeline(html->pipeline);
	const struct filter *filter = pipeline_filter(html->pipeline);
	struct html_events *events = &html->events;
	bool whole = html_detail_is_whole(&events->detail);

	put_object(json, NULL);
	put_report(html->report, json);
	put_time(json, "deadline_ns", html->report->deadline_ns ?: TIME_UNKNOWN);
	put_bool(json, "of_one_process", filter->pid != PID_UNKNOWN);
	html_write_stories(html->report, main, &events->stacks, json);
	html_tracks_write(&events->tracks, main, !whole, json);
	html_detail_write(&events->detail, json);
	html_stacks_write(&events->stacks, !whole, json);
	end_object(json);
}

/* The words stay plain, so that a search of the file finds them. */
static void put_data(struct html *html, struct buffer *out)
{
	struct buffer bulk = { 0 };
	struct json_out json = { out };

	put_object(&json, NULL);
	html_write_words(html->report, &json);
	put_bulk(html, &(struct json_out){ &bulk });
	put_packed(&json, "bulk", buffer_text(&bulk));
	buffer_free(&bulk);
	put_packed(&json, "marks", buffer_text(&html->events.detail.kept.bytes));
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

	html_events_finish(&html->events);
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

	html->consumer = (struct consumer){ HTML_EVENTS, consume };
	html->report = report;
	html->pipeline = pipeline;
	html_events_init(&html->events, report);
	pipeline_subscribe(pipeline, &html->consumer);
	return html;
}

void html_free(struct html *html)
{
	html_events_free(&html->events);
	free(html);
}
