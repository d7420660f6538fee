/* Joins a report's counters, engines and streams into rows. */
#include <inttypes.h>
#include <math.h>

#include "base/buffer.h"
#include "catalog/engine_class.h"
#include "catalog/item.h"
#include "output/top/dashboard.h"
#include "output/top/row_names.h"
#include "timeline/series_copy.h"
#include "timeline/timeline.h"

enum { MAX_THREAD_ROWS = 10, MAX_SPAN_ROWS = 10 };

static bool measures(const struct series *series, const char *quantity, const char *unit)
{
	return same_string(series->quantity, quantity) && same_string(series->unit, unit);
}

/* The values of the labels, less those that get a column or a row of their own. */
static const char *label_values(struct arena *arena, const struct series *series)
{
	const char *values = "";

	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++) {
		const char *key = series->labels[i].key;

		if (strcmp(key, "pid") != 0 && strcmp(key, "process") != 0)
			values = arena_printf(arena, "%s%s%s", values, *values ? " " : "",
					      series->labels[i].value);
	}
	return values;
}

static struct row blank_row(const char *key, const char *name, const char *unit)
{
	return (struct row){
		.key = key,
		.name = name,
		.unit = unit,
		.peak = same_string(unit, "%") ? 100 : 0,
		.engine_class = default_engine_class(name),
		.value = NAN,
		.clock_hz = NAN,
		.task_rate = NAN,
		.read = NAN,
		.written = NAN,
		.memory = NAN,
	};
}

static struct row counter_row(struct arena *arena, const struct report_counter *counter)
{
	const struct series *series = counter->series;
	const char *unit = series->unit;
	struct row row;

	if (series->kind == SERIES_AMOUNT)
		unit = arena_printf(arena, "%s/s", empty_if_null(unit));
	row = blank_row(arena_printf(arena, "%" PRIu64, series->serial),
			series->engine ? series->engine : series->name, unit);
	row.series = series_keep(series, arena);
	if (series->engine_class)
		row.engine_class = series->engine_class;
	row.value = counter_value(counter);
	row.peak = series->peak ? series->peak : row.peak;
	row.estimated = counter->estimated;
	row.aggregate = series->aggregate;
	return row;
}

static struct row *find_or_add(struct row **rows, struct row row)
{
	array_each(known, *rows)
		if (strcmp(known->key, row.key) == 0)
			return known;
	arrput(*rows, row);
	return &arrlast(*rows);
}

/* `kind` keeps a queue, a core and a process of one name apart. */
static struct row share_row(struct arena *arena, const struct row *whole, const char *kind,
			    const char *name, const struct report_share *share)
{
	struct row row = blank_row(
		arena_printf(arena, "%s %s %" PRId64 " %s", whole->key, kind, share->pid, name),
		name, "%");

	row.value = share->percent;
	row.estimated = share->estimated;
	row.has_clock = share->has_clock;
	row.clock_hz = share->clock_hz;
	row.pid = share->pid;
	row.memory = share->memory;
	row.engine = whole->name;
	return row;
}

static void set_tasks(struct row *row, const struct report_engine *tasks, double duration_ns)
{
	if (!tasks)
		return;
	row->task_rate = tasks->tasks * (double)NS_PER_S / duration_ns;
	row->task_run_ns = tasks->run.mean;
}

static void add_load(struct dashboard *dashboard, const struct report_load *load,
		     double duration_ns)
{
	struct arena *arena = &dashboard->arena;
	const char *name = arena_string(arena, load->name);
	struct row row = blank_row(arena_printf(arena, "engine %s", name), name, "%");

	row.value = load->percent;
	row.estimated = load->estimated;
	row.engine_class = load->engine_class;
	row.has_clock = load->clock;
	row.clock_hz = load->clock ? load->clock->mean : NAN;
	set_tasks(&row, load->tasks, duration_ns);
	array_each(queue, load->queues) {
		arrput(row.queues, share_row(arena, &row, "queue",
					     arena_printf(arena, "  %s", queue->name), queue));
		set_tasks(&arrlast(row.queues), queue->tasks, duration_ns);
	}
	array_each(core, load->cores)
		arrput(row.cores, share_row(arena, &row, "core",
					    arena_printf(arena, "  core %s", core->name), core));
	array_each(process, load->processes)
		arrput(dashboard->rows[PANEL_PROCESSES],
		       share_row(arena, &row, "process",
				 arena_string(arena, empty_if_null(process->name)), process));
	arrput(dashboard->rows[PANEL_ENGINES], row);
}

/* Two counters whose names differ only in "read" and "write" share a row. */
static void add_traffic(struct dashboard *dashboard, struct row row)
{
	const char *name = row.series->name;
	const char *read = strcasestr(name, "read"), *write = strcasestr(name, "write");
	const char *word = read ? read : write;
	struct row *found, half = row;

	if (word) {
		row.key = arena_printf(&dashboard->arena, "traffic %.*s%s %s", (int)(word - name),
				       name, word + strlen(read ? "read" : "write"),
				       label_values(&dashboard->arena, row.series));
		row.value = NAN;
	}
	found = find_or_add(&dashboard->rows[PANEL_TRAFFIC], row);
	if (!word)
		return;
	*(read ? &found->read : &found->written) = half.value;
	found->value = sum_of_known(found->value, half.value);
	found->partial |= isnan(half.value);
	found->estimated |= half.estimated;
}

static enum panel panel_of(const struct series *series)
{
	if (measures(series, "temperature", "C"))
		return PANEL_HEAT;
	if (measures(series, "power", "W"))
		return PANEL_POWER;
	if (measures(series, "memory", "bytes") && series->kind != SERIES_AMOUNT)
		return PANEL_MEMORY;
	return same_string(series->quantity, "throttle") ? PANEL_THROTTLE : PANEL_OTHERS;
}

static void add_plain(struct dashboard *dashboard, struct row row)
{
	const struct series *series = row.series;
	const char *labels = label_values(&dashboard->arena, series);
	const char *pid = series_label(series, "pid");
	enum panel panel = panel_of(series);

	if (panel == PANEL_OTHERS)
		row.name = arena_printf(&dashboard->arena, "%s %s%s%s", series->name, labels,
					pid ? " pid " : "", empty_if_null(pid));
	arrput(dashboard->rows[panel], row);
}

static void add_stream(struct dashboard *dashboard, const struct report_frame_stream *stream)
{
	const char *name = stream->stream->name;
	struct row row = blank_row(arena_printf(&dashboard->arena, "stream %s", name), name, "fps");

	row.value = stream->fps;
	row.peak = stream->period_ns > 0 ? NS_PER_S / stream->period_ns : 0;
	row.latency_ns = stream->latency.max;
	arrput(dashboard->rows[PANEL_STREAMS], row);
}

static void add_thread(struct dashboard *dashboard, const struct report_thread *thread)
{
	const struct owner *identity = &thread->identity;
	const char *name = arena_printf(&dashboard->arena, "%" PRId64 " %s", identity->tid,
					empty_if_null(identity->name));
	const char *key =
		arena_printf(&dashboard->arena, "thread %u %s", thread->timeline->index, name);
	struct row row = blank_row(key, name, "%");

	row.pid = identity->pid;
	row.value = thread_load(thread);
	row.runnable_percent = 100.0 * thread->runnable_ns / thread->period_ns;
	find_or_add(&dashboard->rows[PANEL_THREADS], row);
}

static int by_falling_value(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return a->value != b->value ? ORDER(b->value, a->value) : strcmp(a->key, b->key);
}

static void add_spans(struct dashboard *dashboard, const struct report *report)
{
	struct row **rows = &dashboard->rows[PANEL_SPANS];

	array_each(span, report->spans) {
		uint64_t finished = span->count - span->truncated;
		const char *name =
			arena_printf(&dashboard->arena, "%" PRId64 " %s", span->pid, span->name);
		struct row row =
			blank_row(arena_printf(&dashboard->arena, "span %s %s", span->source, name),
				  span->pid == PID_UNKNOWN ? span->name : name, "%");

		if (!finished || report->duration_ns <= 0)
			continue;
		row.value = 100.0 * span->run.mean * finished / report->duration_ns;
		row.mean_ns = span->run.mean;
		row.max_ns = span->run.max;
		arrput(*rows, row);
	}
	array_sort(*rows, by_falling_value);
	if (arrlen(*rows) > MAX_SPAN_ROWS)
		arrsetlen(*rows, MAX_SPAN_ROWS);
}

/* A limit is news only while it holds a clock back, and the cores of a cluster share theirs. */
static void add_limit(struct dashboard *dashboard, struct row row, double limit_hz)
{
	if (!(limit_hz < row.peak))
		return;
	row.key = arena_printf(&dashboard->arena, "limit %s %g %g", row.name, limit_hz, row.peak);
	row.name = arena_printf(&dashboard->arena, "%s limit", row.name);
	row.series = NULL;
	row.value = limit_hz;
	find_or_add(&dashboard->rows[PANEL_THROTTLE], row);
}

static void add_counter(struct dashboard *dashboard, const struct report_counter *counter)
{
	const struct series *series = counter->series;
	struct row row = counter_row(&dashboard->arena, counter);

	if (measures(series, "bandwidth", "bytes") && series->kind == SERIES_AMOUNT)
		add_traffic(dashboard, row);
	else if (series_measures(series, "frequency_limit"))
		add_limit(dashboard, row, counter->last);
	else if (!series_measures(series, "capacity"))
		add_plain(dashboard, row);
}

void dashboard_arrange(struct dashboard *dashboard, const struct report *report)
{
	array_each(load, report->loads)
		add_load(dashboard, load, report->duration_ns);
	/* The memory of a whole engine has its place beside that of the board. */
	array_each(counter, report->counters)
		if (!counter->in_load ||
		    (panel_of(counter->series) == PANEL_MEMORY && counter->series->aggregate))
			add_counter(dashboard, counter);
	array_each(stream, report->frame_streams)
		add_stream(dashboard, stream);
	for (size_t i = 0; i < MIN(arrlenu(report->threads), MAX_THREAD_ROWS); i++)
		add_thread(dashboard, &report->threads[i]);
	add_spans(dashboard, report);
	for (size_t panel = 0; panel < PANEL_COUNT; panel++)
		make_row_names_distinct(dashboard->rows[panel], &dashboard->arena);
}
