#include <stdio.h>

#include "analysis/causes/wording.h"
#include "base/units.h"
#include "output/function_name.h"
#include "output/report/findings.h"

/* A longer subject gets a line of its own. */
enum { MAX_SUBJECT_WIDTH = 28 };

#define CHAIN_INDENT "  "

char *finding_whole_text(const struct finding *finding)
{
	struct buffer text = { 0 };

	buffer_puts(&text, finding->text);
	array_each(remark, finding->remarks)
		buffer_printf(&text, " %s", *remark);
	buffer_string(&text);
	return text.data;
}

void put_link_subject(struct buffer *text, const struct link *link)
{
	if (link->thread.tid != PID_UNKNOWN)
		put_thread(text, link->thread);
	else
		buffer_puts(text, link->resource ?: link_kind_name(link->kind));
}

static void put_subject(struct buffer *subject, const struct link *link)
{
	struct buffer plain = { 0 };

	put_link_subject(&plain, link);
	put_visible(subject, buffer_text(&plain));
	buffer_free(&plain);
}

static void put_figures(struct buffer *text, const struct finding *finding, const struct link *link)
{
	int64_t window_ns = time_between(finding->chain_begin_ns, finding->chain_end_ns);

	if (link->duration_ns == TIME_UNKNOWN || window_ns <= 0)
		return;
	buffer_printf(text, ": %s of %s", format_duration(link->duration_ns).text,
		      format_duration(window_ns).text);
	if (link->usual_ns != TIME_UNKNOWN)
		buffer_printf(text, ", usually %s",
			      link->usual_ns ? format_duration(link->usual_ns).text : "none");
}

void put_calls(struct buffer *text, const struct code_place *place)
{
	for (size_t i = 0; i < LINK_MAX_CALLS && place->calls[i]; i++) {
		buffer_puts(text, i ? " > " : "in ");
		put_function_name(text, place->calls[i]);
	}
	if (place->samples)
		buffer_printf(text, " (%u of %u samples)", place->samples, place->all_samples);
}

/* Writes the text, if there is any, and empties it. */
static void write_part(struct writer *writer, const char *lead, struct buffer *text)
{
	if (text->size)
		writer_paragraph(writer, lead, buffer_string(text));
	text->size = 0;
}

static size_t subjects_width(const struct finding *finding)
{
	struct buffer subject = { 0 };
	size_t width = 0;

	array_each(link, finding->chain) {
		subject.size = 0;
		put_subject(&subject, link);
		width = MAX(width, MIN(visible_width(buffer_text(&subject)), MAX_SUBJECT_WIDTH));
	}
	buffer_free(&subject);
	return width;
}

static void write_chain(const struct finding *finding, int indent, struct writer *writer)
{
	size_t column = indent + strlen(CHAIN_INDENT) + subjects_width(finding) + 2;
	struct buffer lead = { 0 }, text = { 0 };

	array_each(link, finding->chain) {
		lead.size = 0;
		buffer_printf(&lead, "%*s" CHAIN_INDENT, indent, "");
		put_subject(&lead, link);
		buffer_printf(&lead, "  %*s",
			      MAX((int)(column - visible_width(buffer_text(&lead))) - 2, 0), "");
		put_step(&text, finding->chain, link - finding->chain);
		put_figures(&text, finding, link);
		write_part(writer, buffer_string(&lead), &text);
		lead.size = 0;
		buffer_printf(&lead, "%*s", (int)column, "");
		if (link->element)
			buffer_printf(&text, "in %s%s", link->element,
				      link->place.calls[0] ? ", " : "");
		put_calls(&text, &link->place);
		write_part(writer, buffer_string(&lead), &text);
	}
	buffer_free(&lead);
	buffer_free(&text);
}

/* A lone link that has no stack says no more than the sentence above it. */
static bool is_worth_drawing(const struct finding *finding)
{
	const struct link *cause = finding_cause(finding);

	return cause && (arrlen(finding->chain) > 1 || cause->place.function ||
			 (cause->kind != LINK_UNKNOWN && cause->thread.tid != PID_UNKNOWN &&
			  cause->usual_ns != TIME_UNKNOWN));
}

static void write_finding(const struct finding *finding, ptrdiff_t number, struct writer *writer)
{
	struct buffer text = { 0 };
	char lead[32];
	int indent = snprintf(lead, sizeof(lead), "  %td. ", number);

	writer_paragraph(writer, lead, finding->text);
	memset(lead, ' ', indent);
	if (is_worth_drawing(finding))
		write_chain(finding, indent, writer);
	array_each(remark, finding->remarks)
		buffer_printf(&text, "%s%s", text.size ? " " : "", *remark);
	write_part(writer, lead, &text);
	if (finding->advice)
		buffer_printf(&text, "Try: %s.", finding->advice);
	write_part(writer, lead, &text);
	buffer_free(&text);
}

void findings_write_text(const struct report *report, struct writer *writer)
{
	if (arrlen(report->findings)) {
		buffer_putc(&writer->buffer, '\n');
		writer_line(writer, STYLE_BOLD, "Findings");
	}
	array_each(finding, report->findings)
		write_finding(finding, finding - report->findings + 1, writer);
}

void put_id(struct json_out *json, const char *key, int64_t id)
{
	if (id == PID_UNKNOWN)
		put_null(json, key);
	else
		put_signed(json, key, id);
}

static void put_link(struct json_out *json, const char *key, const struct link *link)
{
	const struct function *function = link->place.function;

	put_object(json, key);
	put_string(json, "kind", link_kind_name(link->kind));
	put_id(json, "pid", link->thread.pid);
	put_id(json, "tid", link->thread.tid);
	put_string(json, "thread", link->thread.name);
	put_string(json, "function", function ? function->name : NULL);
	put_string(json, "object", function ? function->object : NULL);
	put_string(json, "caller", link->place.caller ? link->place.caller->name : NULL);
	put_string(json, "element", link->element);
	put_string(json, "resource", link->resource);
	put_time(json, "duration_ns", link->duration_ns);
	put_time(json, "usual_ns", link->usual_ns);
	end_object(json);
}

static void put_evidence(struct json_out *json, const struct evidence *list)
{
	put_array(json, "evidence");
	array_each(evidence, list) {
		put_object(json, NULL);
		put_string(json, "name", evidence->name);
		put_real(json, "value", evidence->value);
		put_string(json, "unit", evidence->unit);
		end_object(json);
	}
	end_array(json);
}

static void put_finding(struct json_out *json, const struct finding *finding)
{
	char *text = finding_whole_text(finding);

	put_object(json, NULL);
	put_string(json, "kind", finding->kind);
	put_string(json, "text", text);
	put_time(json, "time_ns", finding->time_ns);
	if (finding_cause(finding))
		put_link(json, "cause", finding_cause(finding));
	else
		put_null(json, "cause");
	put_array(json, "chain");
	array_each(link, finding->chain)
		put_link(json, NULL, link);
	end_array(json);
	put_string(json, "advice", finding->advice);
	put_evidence(json, finding->evidence);
	end_object(json);
	free(text);
}

void findings_put_json(struct json_out *json, const struct report *report)
{
	put_array(json, "findings");
	array_each(finding, report->findings)
		put_finding(json, finding);
	end_array(json);
}

void bounds_put_json(struct json_out *json, const struct report *report)
{
	put_array(json, "bounds");
	array_each(bound, report->bounds) {
		put_object(json, NULL);
		put_string(json, "engine", bound->engine);
		put_array(json, "limits");
		array_each(limit, bound->limits)
			put_string(json, NULL, *limit);
		end_array(json);
		put_string(json, "text", bound->text);
		put_string(json, "advice", bound->advice);
		put_evidence(json, bound->evidence);
		end_object(json);
	}
	end_array(json);
}
