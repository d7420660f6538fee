#include <math.h>

#include "base/buffer.h"
#include "base/units.h"
#include "output/top/dashboard.h"
#include "output/tracks.h"

enum { MAX_LOSSES = 50, MAX_FINDINGS = 10, MAX_NAMES_PER_REASON = 6 };

static void remark_free(struct remark *remark)
{
	free(remark->subject);
	free(remark->text);
	free(remark->more);
}

static void remarks_clear(struct remark **remarks)
{
	array_each(remark, *remarks)
		remark_free(remark);
	arrfree(*remarks);
}

/* The remark with that text, which is added if it is new. Past `limit`, the oldest goes. */
static struct remark *remark_on(struct remark **remarks, const char *subject, const char *text,
				size_t limit)
{
	struct remark added = { 0 };

	array_each(remark, *remarks)
		if (strcmp(remark->text, text) == 0)
			return remark;
	if (*remarks && arrlenu(*remarks) == limit) {
		remark_free(*remarks);
		arrdel(*remarks, 0);
	}
	added.subject = xstrdup(empty_if_null(subject));
	added.text = xstrdup(text);
	arrput(*remarks, added);
	return &arrlast(*remarks);
}

static void add_unknown(struct dashboard *dashboard, const char *name, const char *reason)
{
	struct remark *remark = remark_on(&dashboard->unknown, name, reason, SIZE_MAX);
	char *names = remark->subject;

	if (!remark->count++ || remark->count > MAX_NAMES_PER_REASON + 1)
		return;
	remark->subject =
		xasprintf("%s, %s", names, remark->count > MAX_NAMES_PER_REASON ? "..." : name);
	free(names);
}

static void explain_counter(struct dashboard *dashboard, const struct report_counter *counter)
{
	const struct series *series = counter->series;
	const char *reason = counter->reason ? counter->reason : "no reading in this period";
	struct buffer name = { 0 };

	if (isfinite(counter->rate) || isfinite(counter->mean) || counter->summed_up)
		return;
	add_unknown(dashboard, series_title(&name, series),
		    counter_is_unseen(counter)
			    ? "nothing was seen in its turns on the hardware, so "
			      "it was idle or came in bursts"
			    : reason);
	buffer_free(&name);
}

static void explain(struct dashboard *dashboard, const struct report *report)
{
	array_each(counter, report->counters)
		explain_counter(dashboard, counter);
	/* A counter that should give the load has told its own reason. */
	array_each(load, report->loads)
		if (isnan(load->percent) && !load->counter && (load->tasks || load->clock))
			add_unknown(
				dashboard, arena_printf(&dashboard->arena, "%s load", load->name),
				load->tasks
					? "no task has been seen to both begin and end"
					: "only the clock is measured, which says nothing of the "
					  "work done; 'socscope list' shows what else there is");
	array_each(note, report->notes)
		remark_on(&dashboard->notes, note->source, note->text, SIZE_MAX);
}

static void remember(struct dashboard *dashboard, struct row *row)
{
	struct trend *history;

	if (!dashboard->histories)
		sh_new_strdup(dashboard->histories);
	history = shget(dashboard->histories, row->key);
	if (!history) {
		history = xcalloc(1, sizeof(*history));
		shput(dashboard->histories, row->key, history);
	}
	if (history->count == HISTORY_LENGTH)
		memmove(history->values, history->values + 1,
			--history->count * sizeof(history->values[0]));
	history->values[history->count++] = row->value;
	history->period = dashboard->periods;
	row->history = history;
	array_each(core, row->cores)
		remember(dashboard, core);
	array_each(queue, row->queues)
		remember(dashboard, queue);
}

static void forget_absent(struct dashboard *dashboard)
{
	for (ptrdiff_t i = shlen(dashboard->histories) - 1; i >= 0; i--) {
		if (dashboard->histories[i].value->period != dashboard->periods) {
			free(dashboard->histories[i].value);
			shdel(dashboard->histories, dashboard->histories[i].key);
		}
	}
}

static void clear_period(struct dashboard *dashboard)
{
	for (size_t panel = 0; panel < PANEL_COUNT; panel++) {
		array_each(row, dashboard->rows[panel]) {
			arrfree(row->cores);
			arrfree(row->queues);
		}
		arrfree(dashboard->rows[panel]);
	}
	remarks_clear(&dashboard->unknown);
	remarks_clear(&dashboard->notes);
	arena_free(&dashboard->arena);
	dashboard->periods++;
}

static void forget_finding(struct dashboard *dashboard, const char *text)
{
	for (ptrdiff_t i = arrlen(dashboard->findings) - 1; i >= 0; i--) {
		if (strcmp(dashboard->findings[i].text, text) == 0) {
			remark_free(&dashboard->findings[i]);
			arrdel(dashboard->findings, i);
		}
	}
}

/* One that comes again in the same words is the latest again. */
static void add_finding(struct dashboard *dashboard, const struct finding *finding)
{
	struct formatted time = format_moment(finding->time_ns);
	struct buffer more = { 0 };

	array_each(sentence, finding->remarks)
		buffer_printf(&more, " %s", *sentence);
	if (finding->advice)
		buffer_printf(&more, " Try: %s.", finding->advice);
	forget_finding(dashboard, finding->text);
	remark_on(&dashboard->findings, time.text, finding->text, MAX_FINDINGS)->more =
		xstrdup(buffer_string(&more));
	buffer_free(&more);
	if (finding_cause(finding)) {
		remark_free(&dashboard->cause);
		dashboard->cause = (struct remark){ xstrdup(time.text), xstrdup(finding->text) };
	}
}

bool dashboard_tally(struct dashboard *dashboard, const struct report *report)
{
	bool news = report->losses || report->findings;

	dashboard->time_ns = report->from_ns + report->duration_ns;
	array_each(loss, report->losses) {
		struct remark *remark =
			remark_on(&dashboard->losses, loss->source, loss->reason, MAX_LOSSES);

		remark->count = add_saturating(remark->count, loss->records);
	}
	for (size_t i = arrlenu(report->findings); i--;)
		add_finding(dashboard, &report->findings[i]);
	array_each(stream, report->frame_streams) {
		struct stream_totals *totals =
			array_slot(dashboard->streams, stream->stream->subject.id);

		totals->dropped += stream->dropped;
		totals->uncounted |= isnan(stream_dropped(stream));
		totals->late += stream->late_count;
		news |= stream->dropped || stream->late_count;
		array_each(row, dashboard->rows[PANEL_STREAMS]) {
			if (strcmp(row->name, stream->stream->name) == 0) {
				row->dropped = totals->dropped;
				row->uncounted = totals->uncounted;
				row->late = totals->late;
			}
		}
	}
	return news;
}

void dashboard_update(struct dashboard *dashboard, const struct report *report)
{
	clear_period(dashboard);
	dashboard_arrange(dashboard, report);
	dashboard_tally(dashboard, report);
	explain(dashboard, report);
	for (size_t panel = 0; panel < PANEL_COUNT; panel++)
		array_each(row, dashboard->rows[panel])
			remember(dashboard, row);
	forget_absent(dashboard);
}

void dashboard_free(struct dashboard *dashboard)
{
	clear_period(dashboard);
	forget_absent(dashboard);
	shfree(dashboard->histories);
	remarks_clear(&dashboard->losses);
	remarks_clear(&dashboard->findings);
	remark_free(&dashboard->cause);
	arrfree(dashboard->streams);
}
