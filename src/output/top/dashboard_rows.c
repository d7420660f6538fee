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

enum { MAX_THREAD_ROWS = 10 };

static bool measures(const struct series *series, const char *quantity, const char *unit)
{
	return same_string(series->quantity, quantity) && same_string(series->unit, unit);
}

static bool is_load(const struct series *series)
{
	return measures(series, "load", "%") && series->kind != SERIES_AMOUNT;
}

/* One of the clock tree's may be only the engine's bus, or its PLL. */
static bool is_clock(const struct series *series)
{
	return measures(series, "frequency", "Hz") && series->engine &&
	       !series_label(series, "clock");
}

/* The values of the labels, less those that get a column or a row of their own. */
static const char *label_values(struct arena *arena, const struct series *series, bool with_core)
{
	const char *values = "";

	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++) {
		const char *key = series->labels[i].key;

		if (strcmp(key, "pid") != 0 && strcmp(key, "process") != 0 &&
		    (with_core || strcmp(key, "core") != 0))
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

/* Cores gather under one row. */
static void add_engine_counter(struct dashboard *dashboard, struct row row)
{
	const struct series *series = row.series;
	const char *labels = label_values(&dashboard->arena, series, false);
	const char *core = series_label(series, "core");
	struct row whole = row, *found;

	whole.key =
		arena_printf(&dashboard->arena, "engine %s %s %s", row.name, series->name, labels);
	found = find_or_add(&dashboard->rows[PANEL_ENGINES], whole);
	if (core) {
		row.name = arena_printf(&dashboard->arena, "  core %s", core);
		arrput(found->cores, row);
	} else {
		found->value = row.value;
		found->series = series;
	}
}

/* The mean is of the cores that are known, as those that are offline do no work. */
static void average_cores(struct row *row)
{
	double sum = 0, known = 0;

	array_each(core, row->cores) {
		row->estimated |= core->estimated;
		sum += isnan(core->value) ? 0 : core->value;
		known += !isnan(core->value);
	}
	if (series_label(row->series, "core"))
		row->value = known ? sum / known : NAN;
}

static bool labels_agree(const struct series *a, const struct series *b, bool on_core)
{
	for (size_t i = 0; a && i < SERIES_MAX_LABELS && a->labels[i].key; i++) {
		const char *other = series_label(b, a->labels[i].key);

		if (other && strcmp(other, a->labels[i].value) != 0 &&
		    (on_core || strcmp(a->labels[i].key, "core") != 0))
			return false;
	}
	return true;
}

static void set_clock(struct row *row, const struct report_counter *clock)
{
	row->has_clock = true;
	row->clock_hz = fmax(row->clock_hz, clock->mean);
}

static bool join_clock(struct row *rows, const struct report_counter *clock)
{
	bool joined = false;

	array_each(row, rows) {
		if (!same_string(row->name, clock->series->engine) ||
		    !labels_agree(row->series, clock->series, false))
			continue;
		joined = true;
		set_clock(row, clock);
		array_each(core, row->cores)
			if (labels_agree(core->series, clock->series, true))
				set_clock(core, clock);
	}
	return joined;
}

static void add_clock(struct dashboard *dashboard, const struct report_counter *clock)
{
	struct row row;

	if (join_clock(dashboard->rows[PANEL_ENGINES], clock))
		return;
	row = counter_row(&dashboard->arena, clock);
	row.value = NAN;
	row.unit = "%";
	row.peak = 100;
	set_clock(&row, clock);
	arrput(dashboard->rows[PANEL_ENGINES], row);
}

static struct row *process_row(struct dashboard *dashboard, int64_t pid, const char *name,
			       const char *engine)
{
	struct row row = blank_row(arena_printf(&dashboard->arena, "%" PRId64 " %s", pid, engine),
				   empty_if_null(name), "%");

	row.pid = pid;
	row.engine = engine;
	return find_or_add(&dashboard->rows[PANEL_PROCESSES], row);
}

static void add_tasks(struct dashboard *dashboard, const struct report_engine *tasks,
		      double duration_ns)
{
	const struct engine *engine = tasks->engine;
	struct row *row = NULL;

	array_each(candidate, dashboard->rows[PANEL_ENGINES])
		if (!row && strcmp(candidate->name, engine->name) == 0)
			row = candidate;
	if (!row)
		row = find_or_add(
			&dashboard->rows[PANEL_ENGINES],
			blank_row(arena_printf(&dashboard->arena, "tasks %s", engine->name),
				  engine->name, "%"));
	if (isnan(row->value)) {
		row->value = tasks->busy_percent;
		row->estimated = engine->estimated;
	}
	row->task_rate = tasks->tasks * (double)NS_PER_S / duration_ns;
	row->task_run_ns = tasks->run.mean;
	array_each(process, tasks->processes) {
		row = process_row(dashboard, process->pid, process->name, engine->name);
		if (isnan(row->value)) {
			row->value =
				100 * process->busy_ns / duration_ns / MAX(engine->capacity, 1);
			row->value = row->value > 100 ? 100 : row->value;
			row->estimated = engine->estimated;
		}
	}
}

static int64_t pid_of(const struct series *series)
{
	const char *label = series_label(series, "pid");
	uint64_t pid;

	return label && text_to_u64(text_of(label), &pid) ? (int64_t)pid : PID_UNKNOWN;
}

/* An engine's queues overlap in time, so the busiest stands for the process. */
static void add_process_load(struct dashboard *dashboard, const struct report_counter *counter)
{
	const struct series *series = counter->series;
	const char *engine = series->engine ? series->engine : series->name;
	const char *queue = series_label(series, "queue");
	struct row *row =
		process_row(dashboard, pid_of(series), series_label(series, "process"), engine);

	if (queue && counter->mean > fmax(row->value, 0))
		row->engine = arena_printf(&dashboard->arena, "%s %s", engine, queue);
	row->value = fmax(row->value, counter->mean);
	row->estimated |= counter->estimated;
}

static void add_process_memory(struct dashboard *dashboard, const struct report_counter *counter)
{
	const struct series *series = counter->series;
	struct row *row = process_row(dashboard, pid_of(series), series_label(series, "process"),
				      series->engine ? series->engine : series->name);

	row->memory = sum_of_known(row->memory, counter->mean);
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
				       label_values(&dashboard->arena, row.series, true));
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
	const char *labels = label_values(&dashboard->arena, series, true);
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

/* Clocks and processes' memory join the rows that the other counters have made. */
static bool joins_a_row(const struct series *series)
{
	return is_clock(series) ||
	       (pid_of(series) != PID_UNKNOWN && panel_of(series) == PANEL_MEMORY);
}

static void add_counter(struct dashboard *dashboard, const struct report_counter *counter)
{
	const struct series *series = counter->series;
	struct row row = counter_row(&dashboard->arena, counter);

	if (is_load(series) && pid_of(series) != PID_UNKNOWN)
		add_process_load(dashboard, counter);
	else if (is_load(series))
		add_engine_counter(dashboard, row);
	else if (measures(series, "bandwidth", "bytes") && series->kind == SERIES_AMOUNT)
		add_traffic(dashboard, row);
	else if (series_measures(series, "frequency_limit"))
		add_limit(dashboard, row, counter->last);
	else if (!series_measures(series, "capacity"))
		add_plain(dashboard, row);
}

void dashboard_arrange(struct dashboard *dashboard, const struct report *report)
{
	array_each(counter, report->counters)
		if (!joins_a_row(counter->series))
			add_counter(dashboard, counter);
	array_each(row, dashboard->rows[PANEL_ENGINES])
		average_cores(row);
	array_each(engine, report->engines)
		add_tasks(dashboard, engine, report->duration_ns);
	array_each(counter, report->counters) {
		if (is_clock(counter->series))
			add_clock(dashboard, counter);
		else if (joins_a_row(counter->series))
			add_process_memory(dashboard, counter);
	}
	array_each(stream, report->frame_streams)
		add_stream(dashboard, stream);
	for (size_t i = 0; i < MIN(arrlenu(report->threads), MAX_THREAD_ROWS); i++)
		add_thread(dashboard, &report->threads[i]);
	for (size_t panel = 0; panel < PANEL_COUNT; panel++)
		make_row_names_distinct(dashboard->rows[panel], &dashboard->arena);
}
