/* The text report: what matters in plain words, then the tables, then what to bear in mind. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/units.h"
#include "output/encode/table.h"
#include "output/function_name.h"
#include "output/report/findings.h"
#include "output/report/tables.h"
#include "output/report/text.h"

static void write_styled(struct writer *writer, enum style style, const char *lead, char *text)
{
	writer_style(writer, style);
	writer_paragraph(writer, lead, text);
	writer_style(writer, STYLE_PLAIN);
	free(text);
}

static void put_drops(struct buffer *text, const struct report *report,
		      const struct report_frame_stream *stream)
{
	struct stream_words words = stream_words(stream->stream);
	uint64_t total = stream->frames + stream->dropped;
	bool known = !isnan(stream_dropped(stream));

	if (stream->dropped && known)
		buffer_printf(text, " %s %s of %s %ss (%s), in %s gap%s", words.dropped,
			      format_count(stream->dropped).text, format_count(total).text,
			      words.frame,
			      format_quantity(100.0 * stream->dropped / total, "%").text,
			      format_count(stream->gap_count).text, plural(stream->gap_count));
	else if (stream->dropped && !stream->gaps_in_doubt)
		buffer_printf(text, " %s %s %ss, and %s at least %s", words.delivered,
			      format_count(stream->frames).text, words.frame, words.dropped,
			      format_count(stream->dropped).text);
	else if (!known)
		buffer_printf(text, " %s %s %ss; how many it %s is unknown", words.delivered,
			      format_count(stream->frames).text, words.frame, words.dropped);
	else if (arrlen(report->losses))
		buffer_printf(text, ": no %s %s was seen among %s", words.dropped, words.frame,
			      format_count(stream->frames).text);
	else
		buffer_printf(text, " %s none of its %s %ss", words.dropped,
			      format_count(stream->frames).text, words.frame);
}

static void put_display(struct buffer *text, const struct report_frame_stream *stream)
{
	if (stream->stream->refresh_ns)
		buffer_printf(text, " It refreshes at %s",
			      format_quantity(stream_refresh_rate(stream->stream), "Hz").text);
	if (stream->stream->refresh_ns && stream->fps > 0)
		buffer_printf(text, ", and showed %s", format_quantity(stream->fps, "fps").text);
	if (stream->stream->refresh_ns)
		buffer_putc(text, '.');
	if (2 * stream->on_beat < stream->frames)
		buffer_puts(text,
			    " Most of its flips kept no steady cadence, without which none can "
			    "be told as missed.");
	if (stream->dropped_upstream)
		buffer_printf(text, " It had no frame for %s more, which had been dropped before.",
			      format_count(stream->dropped_upstream).text);
}

static bool is_faulty(const struct report_frame_stream *stream)
{
	return stream->dropped || stream->stall_count || stream_damaged(stream);
}

static void write_stream_verdict(const struct report *report,
				 const struct report_frame_stream *stream, struct writer *writer)
{
	bool faulty = is_faulty(stream);
	bool healthy = !faulty && stream_dropped(stream) == 0 && !arrlen(report->losses);
	struct buffer text = { 0 };

	buffer_puts(&text, stream->stream->name);
	put_drops(&text, report, stream);
	buffer_putc(&text, '.');
	if (stream_is_display(stream->stream))
		put_display(&text, stream);
	if (stream_damaged(stream))
		buffer_printf(&text, " %s arrived damaged.",
			      format_count(stream_damaged(stream)).text);
	if (stream->stalls)
		buffer_printf(&text, " It stopped at %s.",
			      format_moment(stream->stalls->time_ns).text);
	write_styled(writer,
		     faulty    ? STYLE_BAD
		     : healthy ? STYLE_GOOD
			       : STYLE_BOLD,
		     "", xstrdup(buffer_string(&text)));
	buffer_free(&text);
}

/* A frame may well be dropped in a part of its way that was not in sight. */
static void write_scope(const struct report *report, struct writer *writer)
{
	bool camera = false, pipeline = false, display = false;

	array_each(stream, report->frame_streams) {
		camera |= stream_is_camera(stream->stream);
		pipeline |= same_string(stream->stream->kind, "pipeline");
		display |= stream_is_display(stream->stream);
	}
	if (camera && !pipeline && !display)
		write_styled(
			writer, STYLE_DIM, "",
			xstrdup("This covers capture only: no pipeline or display was in sight."));
	else if (display && !pipeline)
		write_styled(writer, STYLE_DIM, "",
			     xasprintf("This covers %sthe display: no pipeline was in sight.",
				       camera ? "capture and " : ""));
}

/* NULL if no sensor speaks for a whole engine. */
static const struct report_counter *hottest(const struct report *report)
{
	const struct report_counter *best = NULL;

	array_each(counter, report->counters) {
		const struct series *series = counter->series;

		if (series_measures(series, "temperature") && series->engine &&
		    !series_label(series, "core") && counter->max > (best ? best->max : -INFINITY))
			best = counter;
	}
	return best;
}

static void write_busiest(const struct report *report, struct writer *writer)
{
	const struct report_load *busiest = NULL;

	array_each(load, report->loads)
		if (load->percent > (busiest ? busiest->percent : -1))
			busiest = load;
	if (busiest)
		write_styled(writer, STYLE_BOLD, "",
			     xasprintf("The busiest engine was %s, at %s%s%s.", busiest->name,
				       busiest->estimated ? "an estimated " : "",
				       format_quantity(busiest->percent, "%").text,
				       !busiest->estimated && busiest->coverage < 0.95
					       ? " of the time for which its load is known"
					       : ""));
}

static void write_bounds(const struct report *report, struct writer *writer)
{
	array_each(bound, report->bounds) {
		write_styled(writer, STYLE_BOLD, "", xstrdup(bound->text));
		if (bound->advice)
			write_styled(writer, STYLE_PLAIN,
				     "  Try: ", xasprintf("%s.", bound->advice));
	}
}

static void write_traffic_and_heat(const struct report *report, struct writer *writer)
{
	const struct report_master *master = arrlen(report->masters) ? report->masters : NULL;
	const struct report_counter *heat = hottest(report);

	if (master && !master->all && master->total > 0)
		write_styled(writer, STYLE_BOLD, "",
			     xasprintf("The heaviest memory traffic was %s's, %s%s%s.",
				       master->name, master_is_whole(master) ? "" : "at least ",
				       master->estimated ? "an estimated " : "",
				       format_quantity(master->total, "bytes/s").text));
	if (heat)
		write_styled(writer, STYLE_BOLD, "",
			     xasprintf("The hottest sensor was %s, at up to %s.",
				       heat->series->engine, format_quantity(heat->max, "C").text));
}

static void write_busiest_thread(const struct report_thread *thread, struct writer *writer)
{
	write_styled(writer, STYLE_BOLD, "",
		     xasprintf("The busiest thread was %s (%" PRId64
			       "), which ran for %s: %s of a CPU.",
			       thread->identity.name ?: "unnamed", thread->identity.tid,
			       format_duration(thread->running_ns).text,
			       format_quantity(thread_load(thread), "%").text));
}

static void write_hottest_function(const struct report_profile *profile, struct writer *writer)
{
	const struct report_function *hottest = profile->functions;
	struct buffer name = { 0 };

	put_function_name(&name, hottest->function);
	write_styled(
		writer, STYLE_BOLD, "",
		xasprintf("The hottest %s was %s, with %s of the samples.",
			  hottest->function->name ? "function" : "code", buffer_string(&name),
			  format_quantity(100.0 * hottest->self_samples / profile->samples, "%")
				  .text));
	buffer_free(&name);
}

/* For a report with no frames and no loads to lead with. */
static void write_contents(const struct report *report, struct writer *writer)
{
	const struct report_span *longest = NULL;
	size_t count =
		arrlenu(report->engines) + arrlenu(report->spans) + arrlenu(report->counters);

	array_each(span, report->spans)
		if (span->run.count * span->run.mean >
		    (longest ? longest->run.count * longest->run.mean : 0))
			longest = span;
	if (longest)
		write_styled(
			writer, STYLE_BOLD, "",
			xasprintf("The most time on the CPU side went to %s: %s, over %s span%s.",
				  longest->name,
				  format_duration(longest->run.count * longest->run.mean).text,
				  format_count(longest->run.count).text,
				  plural(longest->run.count)));
	else
		writer_line(writer, STYLE_BOLD, "%zu figure%s measured.", count,
			    count == 1 ? " was" : "s were");
}

static void write_faults(const struct report *report, struct writer *writer)
{
	bool log_alone =
		arrlen(report->inputs) == 1 && same_string(report->inputs->source, "kernel_log");
	size_t kinds = 0;

	array_each(finding, report->findings)
		kinds += strcmp(finding->kind, "logged_fault") == 0;
	if (kinds)
		writer_line(writer, STYLE_BAD, "%zu kind%s of fault %s logged.", kinds,
			    plural(kinds), kinds == 1 ? "was" : "were");
	else if (log_alone)
		writer_line(writer, STYLE_BOLD,
			    "The kernel log has no fault that socscope knows of.");
}

static void write_verdict(const struct report *report, struct writer *writer)
{
	size_t before = writer->buffer.size;

	array_each(stream, report->frame_streams)
		if (is_faulty(stream))
			write_stream_verdict(report, stream, writer);
	array_each(stream, report->frame_streams)
		if (!is_faulty(stream))
			write_stream_verdict(report, stream, writer);
	write_scope(report, writer);
	write_faults(report, writer);
	write_busiest(report, writer);
	write_bounds(report, writer);
	if (report->threads && !report->frame_streams)
		write_busiest_thread(report->threads, writer);
	if (report->profile.functions && !report->frame_streams)
		write_hottest_function(&report->profile, writer);
	write_traffic_and_heat(report, writer);
	if (writer->buffer.size == before && !report->threads && !report->engines &&
	    !report->spans && !report->counters && !report->profile.samples)
		writer_line(writer, STYLE_BOLD, "No frames, engine tasks or counters were found.");
	else if (writer->buffer.size == before)
		write_contents(report, writer);
	if (arrlen(report->losses))
		writer_line(writer, STYLE_WARNING,
			    "Some data was lost, so the figures cover only the rest: see Losses.");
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
