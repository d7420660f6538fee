/* The text report: what matters in plain words, then the tables, then what to bear in mind. */
#include <math.h>
#include <stdio.h>

#include "base/units.h"
#include "output/report.h"
#include "output/report_tables.h"
#include "output/table.h"

static void write_styled(struct writer *writer, enum style style, const char *lead, char *text)
{
	writer_style(writer, style);
	writer_paragraph(writer, lead, text);
	writer_style(writer, STYLE_PLAIN);
	free(text);
}

static void write_stream_verdict(const struct report *report,
				 const struct report_frame_stream *stream, struct writer *writer)
{
	const char *name = stream->stream->name;

	if (stream->dropped)
		write_styled(writer, STYLE_BAD, "",
			     xasprintf("%s dropped %s of %s frames (%s), in %s gap%s.", name,
				       format_count(stream->dropped).text,
				       format_count(stream->frames + stream->dropped).text,
				       format_quantity(100.0 * stream->dropped /
							       (stream->frames + stream->dropped),
						       "%")
					       .text,
				       format_count(stream->gap_count).text,
				       plural(stream->gap_count)));
	else if (arrlen(report->losses))
		write_styled(writer, STYLE_BOLD, "",
			     xasprintf("%s: no dropped frame was seen among %s.", name,
				       format_count(stream->frames).text));
	else
		write_styled(writer, STYLE_GOOD, "",
			     xasprintf("%s dropped none of its %s frames.", name,
				       format_count(stream->frames).text));
}

static void write_busiest(const struct report *report, struct writer *writer)
{
	const struct report_engine *busiest = NULL;

	array_each(engine, report->engines)
		if (engine->busy_percent > (busiest ? busiest->busy_percent : -1))
			busiest = engine;
	if (busiest)
		write_styled(writer, STYLE_BOLD, "",
			     xasprintf("%s was %s %s%s of the time.", busiest->engine->name,
				       arrlen(report->engines) > 1 ? "the busiest engine, working"
								   : "busy",
				       busiest->engine->estimated ? "an estimated " : "",
				       format_quantity(busiest->busy_percent, "%").text));
}

static void write_verdict(const struct report *report, struct writer *writer)
{
	array_each(stream, report->frame_streams)
		write_stream_verdict(report, stream, writer);
	write_busiest(report, writer);
	if (!report->frame_streams && !report->engines && !report->spans && !report->counters)
		writer_line(writer, STYLE_BOLD, "No frames, engine tasks or counters were found.");
	if (arrlen(report->losses))
		writer_line(
			writer, STYLE_WARNING,
			"Some data is missing, so the figures cover only the rest: see Losses.");
}

static void write_findings(const struct report *report, struct writer *writer)
{
	if (arrlen(report->findings)) {
		buffer_putc(&writer->buffer, '\n');
		writer_line(writer, STYLE_BOLD, "Findings");
	}
	array_each(finding, report->findings) {
		char lead[32];

		snprintf(lead, sizeof(lead), "  %td. ", finding - report->findings + 1);
		writer_paragraph(writer, lead, finding->text);
	}
}

static void write_losses(const struct report *report, struct writer *writer)
{
	struct table table = table_new(">Records|Input|Reason");
	bool several = false;

	array_each(input, report->inputs)
		several |= input->name != report->inputs->name;
	array_each(loss, report->losses) {
		table_cell(&table, loss->records ? format_count(loss->records).text : "unknown");
		table_cell(&table, several ? loss->input : "");
		table_cell(&table, loss->reason);
	}
	table_finish(&table, writer, "Losses");
}

static void write_inputs(const struct report *report, struct writer *writer)
{
	struct table table = table_new("Input|Source|>Length|");
	char *title = report->from_ns
			      ? xasprintf("Inputs, from %s", format_moment(report->from_ns).text)
			      : xstrdup("Inputs");

	array_each(input, report->inputs) {
		table_cell(&table, input->name);
		table_cell(&table, input->source);
		table_cell(&table, input->duration_ns == TIME_UNKNOWN
					   ? NULL
					   : format_duration(input->duration_ns).text);
		table_cell(&table,
			   input->aligned ? "" : "unaligned: its times count from its own start");
	}
	table_finish(&table, writer, title);
	free(title);
	array_each(note, report->notes)
		write_styled(writer, STYLE_DIM, "  ", xstrdup(note->text));
}

void report_write_text(const struct report *report, struct writer *writer)
{
	write_verdict(report, writer);
	write_findings(report, writer);
	write_frame_tables(report, writer);
	write_engine_tables(report, writer);
	write_counter_tables(report, writer);
	write_losses(report, writer);
	write_inputs(report, writer);
}
