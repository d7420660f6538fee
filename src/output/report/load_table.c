/* The table of engines: one entry for each piece of hardware, with its queues and processes. */
#include <inttypes.h>

#include "base/units.h"
#include "output/encode/table.h"
#include "output/report/tables.h"

enum { MAX_PROCESS_ROWS = 5 };

/* Empty if unknown: most engines have no such figure at all. */
static void optional_cell(struct table *table, bool estimated, double value, const char *unit)
{
	if (isnan(value))
		table_cell(table, "");
	else
		table_cellf(table, "%s%s", estimated ? "~" : "", format_quantity(value, unit).text);
}

static void load_cell(struct table *table, bool estimated, double percent)
{
	if (isnan(percent))
		table_cell(table, NULL);
	else
		optional_cell(table, estimated, percent, "%");
}

static void share_cells(struct table *table, const struct report_share *share)
{
	load_cell(table, share->estimated, share->percent);
	table_cell(table, "");
	optional_cell(table, false, share->busy_ns ? share->busy_ns : NAN, "ns");
	optional_cell(table, false, share->clock_hz, "Hz");
	optional_cell(table, false, share->memory, "bytes");
	table_cell(table, "");
}

static void process_row(struct table *table, const struct report_share *process)
{
	if (process->pid == PID_UNKNOWN)
		table_cellf(table, "  %s", process->name ? process->name : "unknown");
	else if (process->name)
		table_cellf(table, "  %s (%" PRId64 ")", process->name, process->pid);
	else
		table_cellf(table, "  %" PRId64, process->pid);
	share_cells(table, process);
}

/* Returns how many processes were left out. */
static size_t load_rows(struct table *table, const struct report_load *load)
{
	size_t processes = MIN(arrlenu(load->processes), MAX_PROCESS_ROWS);
	bool partly = !isnan(load->percent) && load->coverage < 0.9995;

	table_cell(table, load->name);
	load_cell(table, load->estimated, load->percent);
	optional_cell(table, false, load->max_percent, "%");
	optional_cell(table, false, load->busy_ns, "ns");
	optional_cell(table, false, load->clock ? load->clock->mean : NAN, "Hz");
	optional_cell(table, load->memory_estimated, load->memory, "bytes");
	optional_cell(table, false, partly ? 100 * load->coverage : NAN, "%");
	array_each(queue, load->queues) {
		table_cellf(table, "  %s", queue->name);
		share_cells(table, queue);
	}
	/* Where a source gives the sum of the cores, they are left to the JSON. */
	array_each(core, load->cores) {
		if (series_label(load->counter->series, "core")) {
			table_cellf(table, "  core %s", core->name);
			share_cells(table, core);
		}
	}
	for (size_t i = 0; i < processes; i++)
		process_row(table, &load->processes[i]);
	return arrlenu(load->processes) - processes;
}

static void put_source(struct buffer *text, const char *figure, const char *method)
{
	buffer_printf(text, "%s%s%s%s", text->size ? "; " : "", figure, method ? " from " : "",
		      empty_if_null(method));
}

static void write_methods(const struct report_load *load, struct writer *writer)
{
	const struct report_counter *clock = load->clock;
	struct buffer text = { 0 };
	char *line;

	if (!isnan(load->percent))
		put_source(&text, load->counter ? load->counter->series->name : "load",
			   load->method);
	if (clock && !isnan(clock->mean))
		put_source(&text, clock->series->name, clock->series->method);
	if (clock && clock->min < clock->max)
		buffer_printf(&text, ", %s to %s", format_quantity(clock->min, "Hz").text,
			      format_quantity(clock->max, "Hz").text);
	if (clock && clock->min < clock->max && series_label(clock->series, "core"))
		buffer_printf(&text, " on core %s", series_label(clock->series, "core"));
	if (load->memory_estimated)
		put_source(&text, "buffers that processes share count once", NULL);
	line = xasprintf("%s: %s.", load->name, buffer_string(&text));
	if (text.size)
		writer_paragraph(writer, "  ", line);
	free(line);
	buffer_free(&text);
}

static bool has_figures(const struct report_load *load)
{
	return !isnan(load->percent) || (load->clock && !isnan(load->clock->mean)) || load->tasks ||
	       load->processes;
}

void write_load_table(const struct report *report, struct writer *writer)
{
	struct table table = table_new("Engine|>Load|>Max|>Busy time|>Clock|>Memory|>Watched");
	size_t omitted = 0;

	array_each(load, report->loads)
		if (has_figures(load))
			omitted += load_rows(&table, load);
	table_finish(&table, writer, "Engines");
	if (omitted)
		writer_line(writer, STYLE_DIM, "  ... and %s more process%s; -f json lists them",
			    format_count(omitted).text, omitted == 1 ? "" : "es");
	writer_style(writer, STYLE_DIM);
	array_each(load, report->loads)
		write_methods(load, writer);
	writer_style(writer, STYLE_PLAIN);
}
