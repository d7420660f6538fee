#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "output/encode/table.h"
#include "output/report/profile.h"
#include "output/report/tables.h"
#include "timeline/timeline.h"

/* Longer lists are for -f json. */
enum { MAX_GAP_ROWS = 20, MAX_SPAN_ROWS = 25, MAX_TRACK_SPAN_ROWS = 10, MAX_THREAD_ROWS = 10 };

static void count_cell(struct table *table, uint64_t count)
{
	table_cell(table, format_count(count).text);
}

static void duration_cell(struct table *table, double ns)
{
	table_cell(table, format_duration(ns).text);
}

static void quantity_cell(struct table *table, double value, const char *unit)
{
	table_cell(table, format_quantity(value, unit).text);
}

static void stats_cells(struct table *table, const struct stats *stats)
{
	duration_cell(table, stats->mean);
	duration_cell(table, stats->p95);
	duration_cell(table, stats->max);
}

static void process_cell(struct table *table, int64_t pid, const char *name)
{
	if (pid == PID_UNKNOWN)
		table_cell(table, "unknown");
	else if (name)
		table_cellf(table, "%s (%" PRId64 ")", name, pid);
	else
		table_cellf(table, "%" PRId64, pid);
}

static void write_streams(const struct report *report, struct writer *writer)
{
	struct table table = table_new("Stream|?Driver|>Received|>Dropped|>Damaged|>Late|>Rate|>"
				       "Device rate|>Latency|>p95|>max");

	array_each(stream, report->frame_streams) {
		table_cell(&table, stream->stream->name);
		table_cell(&table, empty_if_null(stream->stream->driver));
		count_cell(&table, stream->frames);
		if (!isnan(stream_dropped(stream)))
			count_cell(&table, stream->dropped);
		else if (stream->dropped && !stream->gaps_in_doubt)
			table_cellf(&table, "%s+", format_count(stream->dropped).text);
		else
			table_cell(&table, "unknown");
		table_cell(&table,
			   stream_damaged(stream) ? format_count(stream_damaged(stream)).text : "");
		table_cell(&table,
			   stream->latency.count ? format_count(stream->late_count).text : NULL);
		quantity_cell(&table, stream->fps, "fps");
		if (stream_is_display(stream->stream))
			quantity_cell(&table, stream_refresh_rate(stream->stream), "Hz");
		else
			quantity_cell(&table, NS_PER_S / stream->period_ns, "fps");
		stats_cells(&table, &stream->latency);
	}
	table_finish(&table, writer, "Frames");
}

static void supply_cell(struct table *table, const struct cause *cause)
{
	if (cause->kind == CAUSE_NO_BUFFER && cause->starved_ns != TIME_UNKNOWN)
		table_cellf(table, "short for %s", format_duration(cause->starved_ns).text);
	else if (cause->kind == CAUSE_UNKNOWN)
		table_cell(table, "");
	else
		table_cell(table, cause->kind == CAUSE_DRIVER ? "enough" : "short");
}

static void cause_cell(struct table *table, const struct chain *chain)
{
	const struct link *cause = chain_cause(chain);
	const char *party = cause->resource ?: cause->thread.name;

	table_cellf(table, "%s%s%s", link_kind_name(cause->kind), party ? ": " : "",
		    empty_if_null(party));
}

static void write_gaps(const struct report *report, struct writer *writer)
{
	struct table table = table_new("Stream|>At|>After frame|>Dropped|?Seen by|Buffers|Cause");
	uint64_t omitted = 0;

	array_each(stream, report->frame_streams) {
		size_t rows = MIN(arrlenu(stream->gaps), MAX_GAP_ROWS);

		for (size_t i = 0; i < rows; i++) {
			table_cell(&table, stream->stream->name);
			table_cell(&table, format_moment(stream->gaps[i].time_ns).text);
			table_cellf(&table, "%" PRIu32, stream->gaps[i].after_sequence);
			count_cell(&table, stream->gaps[i].missing);
			table_cell(&table, gap_evidence_name(stream->gaps[i].detected_by));
			supply_cell(&table, &stream->gaps[i].cause);
			cause_cell(&table, &stream->gap_chains[stream->gaps[i].blame.chain].chain);
		}
		omitted += stream->gap_count - rows;
	}
	table_finish(&table, writer, "Gaps");
	write_omitted(writer, omitted);
}

void write_frame_tables(const struct report *report, struct writer *writer)
{
	write_streams(report, writer);
	write_gaps(report, writer);
}

static void waits_on_cell(struct table *table, const struct report_engine *engine)
{
	struct buffer names = { 0 };

	/* The first few tasks of any trace wait for some from before it. */
	array_each(dependency, engine->waits_on)
		if (dependency->held_up > (dependency->engine ? 0 : engine->tasks / 10))
			buffer_printf(&names, "%s%s", names.size ? ", " : "",
				      dependency->engine ? dependency->engine->name
							 : "unseen tasks");
	table_cell(table, buffer_string(&names));
	buffer_free(&names);
}

static void write_engine_caveat(const struct report_engine *engine, struct writer *writer)
{
	const char *name = engine->engine->name;
	char *caveat = NULL;

	if (engine->tasks && engine->submit_only == engine->tasks && isnan(engine->busy_ns))
		caveat = xasprintf("%s logged only submits, so its busy time is unknown.", name);
	else if (engine->tasks > engine->completed)
		caveat = xasprintf(
			"%s: %s of its tasks lacked a begin or an end, and are not timed.", name,
			format_count(engine->tasks - engine->completed).text);
	if (caveat)
		writer_paragraph(writer, "  ", caveat);
	free(caveat);
	if (!engine->inferred)
		return;
	caveat = xasprintf("~ %s's times are an estimate: %s.", name, engine->engine->method);
	writer_paragraph(writer, "  ", caveat);
	free(caveat);
}

static void write_tasks(const struct report *report, struct writer *writer)
{
	struct table table = table_new("Engine|>Tasks|>Wait|?>max|>Run|?>p95|>max|Waits for");

	array_each(engine, report->engines) {
		table_cell(&table, engine->engine->name);
		count_cell(&table, engine->tasks);
		duration_cell(&table, engine->wait.mean);
		duration_cell(&table, engine->wait.max);
		stats_cells(&table, &engine->run);
		waits_on_cell(&table, engine);
	}
	table_finish(&table, writer, "Tasks");
	writer_style(writer, STYLE_DIM);
	array_each(engine, report->engines)
		write_engine_caveat(engine, writer);
	writer_style(writer, STYLE_PLAIN);
}

static void write_path(const struct report_path *path, struct writer *writer)
{
	struct table table = table_new("Stage|>Queued|>max|>Run|>p95|>max|");
	char *title = xasprintf("Critical path: %s time%s, %s from first submit to last end",
				format_count(path->count).text, plural(path->count),
				format_duration(path->latency.mean).text);

	array_each(stage, path->stages) {
		table_cell(&table, stage->engine->name);
		duration_cell(&table, stage->queue.mean);
		duration_cell(&table, stage->queue.max);
		stats_cells(&table, &stage->run);
		table_cell(&table, stage->engine == path->limit ? "<- limits the rate" : "");
	}
	table_finish(&table, writer, title);
	free(title);
}

static void write_phases(const struct report *report, struct writer *writer)
{
	struct table table = table_new("Engine|Phase|>Tasks|>Mean|>p95|>max");

	array_each(engine, report->engines) {
		array_each(phase, engine->phases) {
			table_cell(&table, phase == engine->phases ? engine->engine->name : "");
			table_cell(&table, phase->name);
			count_cell(&table, phase->run.count);
			stats_cells(&table, &phase->run);
		}
	}
	table_finish(&table, writer, "Phases");
}

static int longest_first(const void *left, const void *right)
{
	const struct report_span *a = *(const void *const *)left, *b = *(const void *const *)right;

	return ORDER(b->total_ns, a->total_ns) ?: ORDER(a, b);
}

static void write_spans(const struct report *report, bool on_track, struct writer *writer)
{
	struct table table = table_new("Process|Span|>Count|>Cut|>Total|>Mean|?>p95|>max");
	const struct report_span **spans = NULL;
	bool recursive = false;
	size_t rows;

	array_each(span, report->spans)
		if (span->on_track == on_track)
			arrput(spans, span);
	array_sort(spans, longest_first);
	rows = MIN(arrlenu(spans), on_track ? MAX_TRACK_SPAN_ROWS : MAX_SPAN_ROWS);
	for (size_t i = 0; i < rows; i++) {
		const struct report_span *span = spans[i];

		if (i && span->pid == spans[i - 1]->pid)
			table_cell(&table, "");
		else
			process_cell(&table, span->pid, span->process);
		table_cell(&table, span->name);
		count_cell(&table, span->count);
		table_cell(&table, span->truncated ? format_count(span->truncated).text : "");
		table_cellf(&table, "%s%s", span->recursive ? "*" : "",
			    format_duration(span->run.count ? span->total_ns : NAN).text);
		recursive |= span->recursive;
		stats_cells(&table, &span->run);
	}
	table_finish(&table, writer, on_track ? "Spans of no one thread" : "Time on the CPU side");
	write_omitted(writer, arrlenu(spans) - rows);
	if (recursive)
		writer_line(
			writer, STYLE_DIM,
			"  * These lie inside each other, so their total counts some time again.");
	arrfree(spans);
}

void write_engine_tables(const struct report *report, struct writer *writer)
{
	write_load_table(report, writer);
	write_tasks(report, writer);
	array_each(path, report->paths)
		if (!path->internal || report->deadline_ns)
			write_path(path, writer);
	write_phases(report, writer);
	write_spans(report, false, writer);
	write_spans(report, true, writer);
}

static void write_threads(const struct report *report, struct writer *writer)
{
	struct table table =
		table_new("Thread|>Process|>CPU|>Running|>Runnable|>Sleeping|>Unknown");
	size_t rows = MIN(arrlenu(report->threads), MAX_THREAD_ROWS);

	for (size_t i = 0; i < rows; i++) {
		const struct report_thread *thread = &report->threads[i];

		process_cell(&table, thread->identity.tid, thread->identity.name);
		if (thread->identity.pid == PID_UNKNOWN)
			table_cell(&table, "");
		else
			process_cell(&table, thread->identity.pid, NULL);
		quantity_cell(&table, thread_load(thread), "%");
		duration_cell(&table, thread->running_ns);
		duration_cell(&table, thread->runnable_ns);
		duration_cell(&table, thread->sleeping_ns);
		table_cell(&table,
			   thread->unknown_ns ? format_duration(thread->unknown_ns).text : "");
	}
	table_finish(&table, writer, "Threads");
	write_omitted(writer, arrlenu(report->threads) - rows);
}

static void write_cpus(const struct report *report, struct writer *writer)
{
	struct table table = table_new("CPU|>Busy|>Running|>Idle");

	array_each(cpu, report->cpus) {
		if (cpu->timeline->index)
			table_cellf(&table, "%u #%u", cpu->number, cpu->timeline->index + 1);
		else
			table_cellf(&table, "%u", cpu->number);
		quantity_cell(&table, 100.0 * cpu->running_ns / (cpu->running_ns + cpu->idle_ns),
			      "%");
		duration_cell(&table, cpu->running_ns);
		duration_cell(&table, cpu->idle_ns);
	}
	table_finish(&table, writer, "CPUs");
}

void write_thread_tables(const struct report *report, struct writer *writer)
{
	write_threads(report, writer);
	profiles_write_tables(report, writer);
	write_cpus(report, writer);
}
