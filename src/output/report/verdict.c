#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "output/report/contents.h"
#include "output/report/profile.h"
#include "output/report/verdict.h"

/* Takes the text over, if there is one. */
static void add(struct verdict_line **lines, enum style style, char *text)
{
	if (text)
		arrput(*lines, ((struct verdict_line){ style, text }));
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

static void put_deadlines(struct buffer *text, const struct report_frame_stream *stream)
{
	if (stream->late_count)
		buffer_printf(text, " missed the deadline of %s of its",
			      format_count(stream->late_count).text);
	else
		buffer_puts(text, " missed no deadline in its");
	buffer_printf(text, " %s frame%s", format_count(stream->frames).text,
		      plural(stream->frames));
	if (stream->dropped)
		buffer_printf(text, ", and %s more never reached the screen",
			      format_count(stream->dropped).text);
}

static uint64_t fault_count(const struct report_frame_stream *stream)
{
	return stream->dropped + stream->stall_count + stream_damaged(stream) +
	       (stream->stream->judged ? stream->late_count : 0);
}

static bool is_faulty(const struct report_frame_stream *stream)
{
	return fault_count(stream) != 0;
}

/* One that stopped, or else the one with most faults. NULL if none has any. */
static const struct report_frame_stream *worst_stream(const struct report *report)
{
	const struct report_frame_stream *worst = NULL;

	array_each(stream, report->frame_streams) {
		if (stream->stall_count)
			return stream;
		if (fault_count(stream) > (worst ? fault_count(worst) : 0))
			worst = stream;
	}
	return worst;
}

static void add_stream_verdict(const struct report *report,
			       const struct report_frame_stream *stream,
			       struct verdict_line **lines)
{
	bool faulty = is_faulty(stream);
	bool healthy = !faulty && stream_dropped(stream) == 0 && !arrlen(report->losses);
	struct buffer text = { 0 };

	buffer_puts(&text, stream->stream->name);
	if (stream->stream->judged)
		put_deadlines(&text, stream);
	else
		put_drops(&text, report, stream);
	buffer_putc(&text, '.');
	if (stream_is_display(stream->stream) && !stream->stream->judged)
		put_display(&text, stream);
	if (stream_damaged(stream))
		buffer_printf(&text, " %s arrived damaged.",
			      format_count(stream_damaged(stream)).text);
	if (stream->stalls)
		buffer_printf(&text, " It stopped at %s.",
			      format_moment(stream->stalls->time_ns).text);
	add(lines,
	    faulty    ? STYLE_BAD
	    : healthy ? STYLE_GOOD
		      : STYLE_BOLD,
	    xstrdup(buffer_string(&text)));
	buffer_free(&text);
}

/* A frame may well be dropped in a part of its way that was not in sight. */
static void add_scope(const struct report *report, struct verdict_line **lines)
{
	bool camera = false, pipeline = false, display = false;

	array_each(stream, report->frame_streams) {
		camera |= stream_is_camera(stream->stream);
		pipeline |= stream_is_pipeline(stream->stream);
		display |= stream_is_display(stream->stream) && !stream->stream->judged;
	}
	if (camera && !pipeline && !display)
		add(lines, STYLE_DIM,
		    xstrdup("This covers capture only: no pipeline or display was in sight."));
	else if (display && !pipeline)
		add(lines, STYLE_DIM,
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

static void add_busiest(const struct report *report, struct verdict_line **lines)
{
	const struct report_load *busiest = NULL;

	array_each(load, report->loads)
		if (load->percent > (busiest ? busiest->percent : -1))
			busiest = load;
	if (busiest)
		add(lines, STYLE_BOLD,
		    xasprintf("The busiest engine was %s, at %s%s%s.", busiest->name,
			      busiest->estimated ? "an estimated " : "",
			      format_quantity(busiest->percent, "%").text,
			      !busiest->estimated && busiest->coverage < 0.95
				      ? " of the time for which its load is known"
				      : ""));
}

static void add_bounds(const struct report *report, struct verdict_line **lines)
{
	array_each(bound, report->bounds) {
		add(lines, STYLE_BOLD, xstrdup(bound->text));
		if (bound->advice)
			arrput(*lines,
			       ((struct verdict_line){ STYLE_PLAIN, xasprintf("%s.", bound->advice),
						       true }));
	}
}

static void add_traffic_and_heat(const struct report *report, struct verdict_line **lines)
{
	const struct report_master *master = arrlen(report->masters) ? report->masters : NULL;
	const struct report_counter *heat = hottest(report);

	if (master && !master->all && master->total > 0)
		add(lines, STYLE_BOLD,
		    xasprintf("The heaviest memory traffic was %s's, %s%s%s.", master->name,
			      master_is_whole(master) ? "" : "at least ",
			      master->estimated ? "an estimated " : "",
			      format_quantity(master->total, "bytes/s").text));
	if (heat)
		add(lines, STYLE_BOLD,
		    xasprintf("The hottest sensor was %s, at up to %s.", heat->series->engine,
			      format_quantity(heat->max, "C").text));
}

static void add_busiest_thread(const struct report_thread *thread, struct verdict_line **lines)
{
	add(lines, STYLE_BOLD,
	    xasprintf("The busiest thread was %s (%" PRId64 "), which ran for %s: %s of a CPU.",
		      thread->identity.name ?: "unnamed", thread->identity.tid,
		      format_duration(thread->running_ns).text,
		      format_quantity(thread_load(thread), "%").text));
}

/* Threads' spans come before those of tracks, which may only be waiting. */
static void add_longest_span(const struct report *report, struct verdict_line **lines)
{
	const struct report_span *longest = NULL;

	array_each(span, report->spans)
		if (span->run.count && !span->recursive &&
		    (!longest || span->on_track < longest->on_track ||
		     (span->on_track == longest->on_track && span->total_ns > longest->total_ns)))
			longest = span;
	if (longest)
		add(lines, STYLE_BOLD,
		    xasprintf("The most time %swent to %s: %s, over %s span%s.",
			      longest->on_track ? "" : "on the CPU side ", longest->name,
			      format_duration(longest->total_ns).text,
			      format_count(longest->run.count).text, plural(longest->run.count)));
}

static void add_hungriest_rail(const struct report *report, struct verdict_line **lines)
{
	const struct report_counter *best = NULL;

	array_each(counter, report->counters)
		if (series_measures(counter->series, "power") &&
		    counter->mean > (best ? best->mean : 0))
			best = counter;
	if (best)
		add(lines, STYLE_BOLD,
		    xasprintf("The highest power was %s's, %s on average.",
			      best->series->engine ?: best->series->name,
			      format_quantity(best->mean, "W").text));
}

/* For a report with no frames and no loads to lead with. */
static void add_contents(const struct report *report, struct verdict_line **lines)
{
	size_t count =
		arrlenu(report->engines) + arrlenu(report->spans) + arrlenu(report->counters);

	add_longest_span(report, lines);
	add_hungriest_rail(report, lines);
	if (!*lines && report->instants)
		add(lines, STYLE_BOLD,
		    xasprintf("Programs marked %s instant%s, which -f html and the exports show.",
			      format_count(report->instants).text, plural(report->instants)));
	if (!*lines)
		add(lines, STYLE_BOLD,
		    xasprintf("%zu figure%s measured.", count, count == 1 ? " was" : "s were"));
}

static void add_emptiness(const struct report *report, struct verdict_line **lines)
{
	add(lines, STYLE_BOLD, xstrdup("No frames, engine tasks or counters were found."));
	add(lines, STYLE_PLAIN, report->filtered ? NULL : events_used(report));
	add(lines, STYLE_PLAIN, events_not_used(report));
	add(lines, STYLE_PLAIN, advice_for_empty_report(report));
}

static void add_faults(const struct report *report, struct verdict_line **lines)
{
	bool log_alone =
		arrlen(report->inputs) == 1 && same_string(report->inputs->source, "kernel_log");
	size_t kinds = 0;

	array_each(finding, report->findings)
		kinds += strcmp(finding->kind, "logged_fault") == 0;
	if (kinds)
		add(lines, STYLE_BAD,
		    xasprintf("%zu kind%s of fault %s logged.", kinds, plural(kinds),
			      kinds == 1 ? "was" : "were"));
	else if (log_alone)
		add(lines, STYLE_BOLD,
		    xstrdup("The kernel log has no fault that socscope knows of."));
}

static void add_verdict(const struct report *report, struct verdict_line **lines)
{
	const struct report_frame_stream *worst = worst_stream(report);

	if (worst)
		add_stream_verdict(report, worst, lines);
	array_each(stream, report->frame_streams)
		if (is_faulty(stream) && stream != worst)
			add_stream_verdict(report, stream, lines);
	array_each(stream, report->frame_streams)
		if (!is_faulty(stream))
			add_stream_verdict(report, stream, lines);
	add_scope(report, lines);
	add_faults(report, lines);
	add_busiest(report, lines);
	add_bounds(report, lines);
	if (report->threads && !report->frame_streams)
		add_busiest_thread(report->threads, lines);
	if (report->profiles && !report->frame_streams)
		add(lines, STYLE_BOLD, profile_verdict(report->profiles));
	add_traffic_and_heat(report, lines);
	if (!*lines && report_is_empty(report))
		add_emptiness(report, lines);
	else if (!*lines)
		add_contents(report, lines);
	if (arrlen(report->losses))
		add(lines, STYLE_WARNING,
		    xstrdup("Some data was lost, so the figures cover only the rest: see Losses."));
}

struct verdict_line *verdict_lines(const struct report *report)
{
	struct verdict_line *lines = NULL;

	add_verdict(report, &lines);
	return lines;
}
