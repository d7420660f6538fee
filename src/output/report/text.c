/* The text report: what matters in plain words, then the tables, then what to bear in mind. */
#include "output/report/text.h"
#include "base/units.h"
#include "output/encode/table.h"
#include "output/report/contents.h"
#include "output/report/findings.h"
#include "output/report/tables.h"
#include "output/report/verdict.h"

static void write_styled(struct writer *writer, enum style style, const char *lead, char *text)
{
	writer_style(writer, style);
	writer_paragraph(writer, lead, text);
	writer_style(writer, STYLE_PLAIN);
	free(text);
}

static void write_verdict(const struct report *report, struct writer *writer)
{
	struct verdict_line *lines = verdict_lines(report);

	array_each(line, lines)
		write_styled(writer, line->style, line->is_advice ? "  Try: " : "", line->text);
	arrfree(lines);
}

static void write_losses(const struct report *report, struct writer *writer)
{
	struct table table = table_new(">Records|Input|Source|Reason");
	bool several = false;

	array_each(input, report->inputs)
		several |= input->name != report->inputs->name;
	array_each(loss, report->losses) {
		table_cell(&table, loss->records ? format_count(loss->records).text : "unknown");
		table_cell(&table, several ? loss->input : "");
		table_cell(&table, empty_if_null(loss->source));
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
	/* An empty report opens with this. */
	char *unused = report_is_empty(report) ? NULL : events_not_used(report);

	for (size_t i = 0; i < arrlenu(report->inputs); i++) {
		const struct report_input *input = &report->inputs[i];
		struct buffer sources = { 0 };

		buffer_puts(&sources, input->source);
		while (i + 1 < arrlenu(report->inputs) &&
		       report->inputs[i + 1].name == input->name &&
		       report->inputs[i + 1].aligned == input->aligned)
			buffer_printf(&sources, ", %s", report->inputs[++i].source);
		table_cell(&table, input->name);
		table_cell(&table, buffer_string(&sources));
		buffer_free(&sources);
		table_cell(&table, input->duration_ns <= 0
					   ? NULL
					   : format_duration(input->duration_ns).text);
		table_cell(&table,
			   input->aligned ? "" : "unaligned: its times count from its own start");
	}
	table_finish(&table, writer, title);
	free(title);
	if (unused)
		write_styled(writer, STYLE_DIM, "  ", unused);
	if (report->notes) {
		buffer_putc(&writer->buffer, '\n');
		writer_line(writer, STYLE_BOLD, "Notes");
	}
	array_each(note, report->notes)
		write_styled(writer, STYLE_PLAIN, "  - ",
			     xasprintf("%s%s%s", empty_if_null(note->source),
				       note->source ? ": " : "", note->text));
}

void report_write_text(const struct report *report, struct writer *writer)
{
	write_verdict(report, writer);
	findings_write_text(report, writer);
	write_traffic_table(report, writer);
	write_frame_tables(report, writer);
	write_engine_tables(report, writer);
	write_thread_tables(report, writer);
	write_counter_tables(report, writer);
	write_losses(report, writer);
	write_inputs(report, writer);
}
