#include <ctype.h>
#include <math.h>

#include "analysis/figures.h"

enum { DETAIL, COMPARABLE };

/* A board has hundreds of threads that do next to nothing. */
#define NOTABLE_PERCENT 1

struct lister {
	struct arena *arena;
	struct named_figure *figures;
	const char *kind;
	const char *subject;
	const char *prefix;
};

static char name_character(char c)
{
	return isalnum((uint8_t)c) || c == '.' || c == ':' ? c : '_';
}

/* Without printf, as a trigger lists every figure ten times a second. */
static char *joined(struct arena *arena, const char *first, const char *second)
{
	char *both = arena_alloc(arena, strlen(first) + strlen(second) + 1);

	stpcpy(stpcpy(both, first), second);
	return both;
}

static char *as_name(struct arena *arena, const char *subject, const char *suffix)
{
	char *name = joined(arena, subject, suffix);

	for (char *c = name; *c; c++)
		*c = name_character(*c);
	return name;
}

static void begin_subject(struct lister *lister, const char *kind, const char *subject)
{
	lister->kind = kind;
	lister->subject = subject;
	lister->prefix = as_name(lister->arena, subject, ".");
}

static struct named_figure *add(struct lister *lister, const char *what, double value,
				const char *unit, bool comparable)
{
	struct named_figure figure = {
		joined(lister->arena, lister->prefix, what),
		lister->subject,
		lister->kind,
		what,
		unit,
		value,
		NAN,
		comparable,
	};

	arrput(lister->figures, figure);
	return &arrlast(lister->figures);
}

static void add_stats(struct lister *lister, const char *what, const struct stats *stats)
{
	struct arena *arena = lister->arena;

	add(lister, joined(arena, what, ".mean"), stats->mean, "ns", COMPARABLE)->ci95 =
		stats->ci95;
	add(lister, joined(arena, what, ".p50"), stats->p50, "ns", DETAIL);
	add(lister, joined(arena, what, ".p95"), stats->p95, "ns", COMPARABLE);
	add(lister, joined(arena, what, ".p99"), stats->p99, "ns", DETAIL);
	add(lister, joined(arena, what, ".max"), stats->max, "ns", DETAIL);
}

static double late_count(const struct report_frame_stream *stream)
{
	return stream->latency.count ? (double)stream->late_count : NAN;
}

/* Most causes have no drops, and are not worth comparing until they do. */
static void add_causes(struct lister *lister, const uint64_t *by_cause, bool counted)
{
	for (enum link_kind kind = 0; kind < LINK_KINDS; kind++)
		if (kind != LINK_WAIT)
			add(lister, joined(lister->arena, "dropped.", link_kind_name(kind)),
			    counted ? (double)by_cause[kind] : NAN, NULL,
			    lister->subject && by_cause[kind]);
}

static void add_stream(struct lister *lister, const struct report_frame_stream *stream)
{
	begin_subject(lister, "stream", stream->stream->name);
	add(lister, "frames", stream->frames, NULL, DETAIL);
	add(lister, "dropped", stream_dropped(stream), NULL, COMPARABLE);
	add_causes(lister, stream->dropped_by_cause, !isnan(stream_dropped(stream)));
	add(lister, "damaged", stream_damaged(stream), NULL, COMPARABLE);
	add(lister, "late", late_count(stream), NULL, COMPARABLE);
	add(lister, "fps", stream->fps, "fps", COMPARABLE)->ci95 = stream->fps_ci95;
	if (stream_is_display(stream->stream))
		add(lister, "refresh_hz", stream_refresh_rate(stream->stream), "Hz", COMPARABLE);
	add_stats(lister, "latency_ns", &stream->latency);
}

/* It repeats a counter's or an engine's figure, unless it joins the tasks of several queues. */
static void add_load(struct lister *lister, const struct report_load *load)
{
	begin_subject(lister, "engine", load->name);
	add(lister, "load_percent", load->percent, "%", !load->counter && arrlen(load->queues) > 1);
}

static void add_engine(struct lister *lister, const struct report_engine *engine)
{
	begin_subject(lister, "engine", engine->engine->name);
	add(lister, "tasks", engine->tasks, NULL, DETAIL);
	add(lister, "busy_ns", engine->busy_ns, "ns", DETAIL);
	/* At a given rate of tasks, the share is as uncertain as their mean length. */
	add(lister, "busy_percent", engine->busy_percent, "%", COMPARABLE)->ci95 =
		engine->run.mean ? engine->busy_percent * engine->run.ci95 / engine->run.mean : NAN;
	add_stats(lister, "wait_ns", &engine->wait);
	add_stats(lister, "run_ns", &engine->run);
}

/* Ids differ from run to run, so threads go by name, and those of one name are added up. */
struct namesakes {
	const char *key; /* as in a figure's name, in lower case */
	struct report_thread sums;
};

static void join_namesakes(struct namesakes **all, const struct report_thread *thread,
			   struct arena *arena)
{
	char *key = as_name(arena, thread->identity.name, "");
	struct report_thread *sums;

	for (char *c = key; *c; c++)
		*c = (char)tolower((uint8_t)*c);
	if (shgeti(*all, key) < 0) {
		shputs(*all, ((struct namesakes){ key, *thread }));
		return;
	}
	sums = &shgetp(*all, key)->sums;
	sums->running_ns += thread->running_ns;
	sums->runnable_ns += thread->runnable_ns;
	sums->sleeping_ns += thread->sleeping_ns;
	sums->unknown_ns += thread->unknown_ns;
}

static void add_share(struct lister *lister, const char *what, int64_t ns, int64_t period_ns)
{
	double percent = period_ns ? 100.0 * ns / period_ns : NAN;

	add(lister, what, percent, "%", percent >= NOTABLE_PERCENT);
}

static void add_thread(struct lister *lister, const struct report_thread *thread)
{
	begin_subject(lister, "thread", thread->identity.name);
	lister->prefix = joined(lister->arena, "thread.", lister->prefix);
	add(lister, "running_ns", thread->running_ns, "ns", DETAIL);
	add(lister, "runnable_ns", thread->runnable_ns, "ns", DETAIL);
	add(lister, "sleeping_ns", thread->sleeping_ns, "ns", DETAIL);
	add(lister, "unknown_ns", thread->unknown_ns, "ns", DETAIL);
	add_share(lister, "running_percent", thread->running_ns, thread->period_ns);
	add_share(lister, "runnable_percent", thread->runnable_ns, thread->period_ns);
}

static void add_threads(struct lister *lister, const struct report *report)
{
	struct namesakes *all = NULL;

	array_each(thread, report->threads)
		if (thread->identity.name)
			join_namesakes(&all, thread, lister->arena);
	for (ptrdiff_t i = 0; i < shlen(all); i++)
		add_thread(lister, &all[i].sums);
	shfree(all);
}

/* A counter's bare name. Where labels split it, rates add up, and the highest level counts. */
struct family {
	const char *key; /* the counters' interned name */
	size_t members;
	bool has_total;
	double value;
};

static void join_family(struct family **families, const struct report_counter *counter)
{
	const struct series *series = counter->series;
	struct family family = hmgets(*families, series->name);
	double value = counter_value(counter);

	if (!family.members++ || series->aggregate || (isnan(family.value) && !family.has_total))
		family.value = value;
	else if (!family.has_total && !isnan(value))
		family.value = series->kind == SERIES_AMOUNT ? family.value + value
							     : fmax(family.value, value);
	family.key = series->name;
	family.has_total |= series->aggregate;
	hmputs(*families, family);
}

/* Labels join the name only where it has namesakes: "cpu.load:3". */
static const char *counter_subject(const struct series *series, bool has_namesakes,
				   struct arena *arena)
{
	const char *subject = series->name;

	for (size_t i = 0; has_namesakes && i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		subject = arena_printf(arena, "%s:%s", subject, series->labels[i].value);
	return subject;
}

static void add_counter(struct lister *lister, const struct report_counter *counter,
			bool has_namesakes)
{
	const char *unit = counter->series->unit;

	begin_subject(lister, "counter",
		      counter_subject(counter->series, has_namesakes, lister->arena));
	if (counter->series->kind == SERIES_AMOUNT) {
		const char *per_second = joined(lister->arena, empty_if_null(unit), "/s");

		add(lister, "total", counter->total, unit, DETAIL)->ci95 = counter->ci95;
		add(lister, "rate", counter->rate, per_second, COMPARABLE)->ci95 =
			counter->total ? counter->rate * counter->ci95 / counter->total : NAN;
		return;
	}
	add(lister, "mean", counter->mean, unit, COMPARABLE)->ci95 = counter->ci95;
	add(lister, "min", counter->min, unit, DETAIL);
	add(lister, "max", counter->max, unit, DETAIL);
	if (counter->series->kind == SERIES_LEVEL)
		add(lister, "last", counter->last, unit, DETAIL);
}

static void add_counters(struct lister *lister, const struct report *report)
{
	struct family *families = NULL;

	array_each(counter, report->counters)
		join_family(&families, counter);
	array_each(counter, report->counters)
		add_counter(lister, counter, hmgets(families, counter->series->name).members > 1);
	for (ptrdiff_t i = 0; i < hmlen(families); i++) {
		lister->subject = families[i].key;
		lister->prefix = as_name(lister->arena, families[i].key, "");
		add(lister, "", families[i].value, NULL, DETAIL);
	}
	hmfree(families);
}

static void add_totals(struct lister *lister, const struct report *report)
{
	/* With no stream in sight, that nothing was dropped is not known. */
	double dropped = report->frame_streams ? 0 : NAN, late = dropped, damaged = dropped;
	uint64_t by_cause[LINK_KINDS] = { 0 };

	array_each(stream, report->frame_streams) {
		dropped += stream_dropped(stream);
		damaged += stream_damaged(stream);
		late += late_count(stream);
		for (size_t kind = 0; kind < LINK_KINDS; kind++)
			by_cause[kind] += stream->dropped_by_cause[kind];
	}
	*lister = (struct lister){ lister->arena, lister->figures, "report", NULL, "" };
	add(lister, "dropped", dropped, NULL, DETAIL);
	add_causes(lister, by_cause, !isnan(dropped));
	add(lister, "damaged", damaged, NULL, DETAIL);
	add(lister, "late", late, NULL, DETAIL);
	add(lister, "findings", arrlen(report->findings), NULL, DETAIL);
	add(lister, "losses", arrlen(report->losses), NULL, DETAIL);
	add(lister, "duration_ns", report->duration_ns, "ns", DETAIL);
}

struct named_figure *figures_of(struct report *report)
{
	struct lister lister = { &report->arena };

	array_each(stream, report->frame_streams)
		add_stream(&lister, stream);
	array_each(load, report->loads)
		add_load(&lister, load);
	array_each(engine, report->engines)
		add_engine(&lister, engine);
	add_threads(&lister, report);
	add_counters(&lister, report);
	add_totals(&lister, report);
	return lister.figures;
}

bool figure_may_need_threads(const char *name)
{
	static const char *const parts[] = { "thread.", "dropped.", "findings", "losses" };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strcasestr(name, parts[i]))
			return true;
	return false;
}

static bool is_named(const struct named_figure *figure, const char *name)
{
	const char *own = figure->name;

	while (*own && *name && tolower((uint8_t)*own) == tolower((uint8_t)name_character(*name))) {
		own++;
		name++;
	}
	return !*own && !*name;
}

const struct named_figure *figure_named(const struct named_figure *figures, const char *name)
{
	array_each(figure, figures)
		if (is_named(figure, name))
			return figure;
	return NULL;
}

int figure_unknown(const struct named_figure *figures, const char *name, struct error *error)
{
	struct nearest nearest = { name };
	const char *longer = NULL;

	array_each(figure, figures) {
		nearest_offer(&nearest, figure->name);
		if (!longer && text_starts(text_of(figure->name), name))
			longer = figure->name;
	}
	return error_set(error, "there is no figure '%s'%s", name,
			 did_you_mean(longer ? longer : nearest.best).text);
}
