#include <math.h>

#include "analysis/counters.h"
#include "analysis/mean.h"
#include "base/units.h"
#include "timeline/series_copy.h"

enum { MAX_ENDED = 4096 };

struct counter_sums {
	/* These outlast a period. */
	const struct series *series;
	struct series_copy *copy; /* what `series` points to, if it is transient */
	char *reason;
	bool ever_known;
	bool counts_incidents; /* an amount with a sample only when something happens */
	bool holding;
	double held;
	int64_t held_since_ns;
	int64_t last_ns;
	int64_t last_stretch_ns; /* or TIME_UNKNOWN */

	struct period_sums {
		bool touched;
		bool known;
		bool estimated;
		bool has_extremes;
		bool had_partial;
		bool had_excess;
		bool had_slices;
		int64_t first_ns; /* where its first sample began */
		/* In ns for samples that cover a stretch; else in samples. */
		double offered;
		double observed;
		double total;
		double total_ns; /* the stretches that `total` covers */
		struct mean mean;
		double ci95_squared;
		double bias95;
		double last;
		double min;
		double max;
	} now;
	char *impossible; /* the first reading that was */
	int64_t impossible_ns;
	uint64_t impossible_count;
};

static void add_extremes(struct period_sums *now, double last, double min, double max)
{
	now->min = now->has_extremes ? fmin(now->min, min) : min;
	now->max = now->has_extremes ? fmax(now->max, max) : max;
	now->last = last;
	now->has_extremes = true;
}

/* Counts the time for which the held level has stood. */
static void hold_until(struct counter_sums *sums, int64_t time_ns, const struct period *period)
{
	double held_ns = (double)time_ns - MAX(sums->held_since_ns, period_begin(period));

	if (!sums->holding || held_ns < 0)
		return;
	sums->now.known = true;
	mean_add(&sums->now.mean, sums->held, held_ns, 0);
	add_extremes(&sums->now, sums->held, sums->held, sums->held);
}

static void add_known(struct counter_sums *sums, const struct sample *sample, double weight)
{
	struct period_sums *now = &sums->now;

	now->known = true;
	now->had_slices |= sample->slice;
	now->bias95 += sample->bias95;
	if (sample->estimated)
		now->ci95_squared += sample->ci95 * sample->ci95 - sample->bias95 * sample->bias95;
	if (sums->series->kind == SERIES_DISTRIBUTION) {
		mean_add(&now->mean, sample->value, sample->count, sample->variance);
		if (sample->count)
			add_extremes(now, sample->value, sample->minimum, sample->maximum);
	} else if (sums->series->kind == SERIES_AMOUNT) {
		sums->counts_incidents = sample->begin_ns == TIME_UNKNOWN;
		now->total += sample->value;
		now->total_ns += sums->counts_incidents ? 0 : weight;
	} else {
		now->had_excess |= sample->excess > 0;
		mean_add(&now->mean, sample->value + sample->excess, weight, 0);
		if (!now->had_partial)
			add_extremes(now, sample->value, sample->value, sample->value);
	}
}

static void add_unknown(struct counter_sums *sums, const struct event *event)
{
	const char *reason = event->sample.reason;

	/* Reasons quote readings, so they are too many to intern. */
	free(sums->reason);
	sums->reason = reason ? xstrdup(reason) : NULL;
	if (event->sample.impossible && reason && !sums->impossible_count++) {
		sums->impossible = xstrdup(reason);
		sums->impossible_ns = event->time_ns;
	}
}

static void free_sums(struct counter_sums *sums)
{
	free(sums->copy);
	free(sums->reason);
	free(sums->impossible);
}

static double weight_of(const struct counter_sums *sums)
{
	return sums->now.total + sums->now.mean.sum;
}

/* Only counters of one name can be weighed against each other. */
static int heaviest_of_each_name(const void *left, const void *right)
{
	const struct counter_sums *a = left, *b = right;
	int order = strcmp(a->series->name, b->series->name);

	if (!order)
		order = ORDER(weight_of(b), weight_of(a));
	return order ? order : ORDER(a->series->serial, b->series->serial);
}

static void drop_lighter_half(struct counters *counters)
{
	struct counter_sums *all = counters->ended;
	size_t kept = 0;

	array_sort(all, heaviest_of_each_name);
	for (size_t first = 0, end = 0; first < arrlenu(all); first = end) {
		while (end < arrlenu(all) && all[end].series->name == all[first].series->name)
			end++;
		for (size_t i = first; i < end; i++) {
			if (i - first < (end - first + 1) / 2)
				all[kept++] = all[i];
			else
				free_sums(&all[i]);
		}
	}
	counters->unlisted += arrlenu(all) - kept;
	arrsetlen(counters->ended, kept);
}

static struct counter_sums *sums_of(struct counters *counters, const struct series *series)
{
	struct counter_sums *sums = array_slot(counters->sums, series->subject.id);

	if (sums->series && sums->series->serial == series->serial)
		return sums;
	if (sums->now.touched)
		arrput(counters->ended, *sums);
	else
		free_sums(sums);
	if (arrlen(counters->ended) >= MAX_ENDED)
		drop_lighter_half(counters);
	*sums = (struct counter_sums){ series };
	if (series->transient) {
		sums->copy = xcalloc(1, sizeof(*sums->copy));
		series_copy_set(sums->copy, series);
		sums->series = &sums->copy->series;
	}
	return sums;
}

/* One sample of a load may stand for a long idle time, which began periods ago. */
static int64_t stretch_of(const struct event *event, const struct period *period)
{
	const struct sample *sample = &event->sample;
	int64_t stretch_ns = time_between(sample->begin_ns, event->time_ns);

	if (stretch_ns == TIME_UNKNOWN || !sample_is_divisible(sample))
		return stretch_ns;
	return MAX(MIN(event->time_ns, period->filter.to_ns) -
			   MAX(sample->begin_ns, period_begin(period)),
		   1);
}

/* A burst may lie on either side of a cut through a slice, which widens its interval. */
static struct sample part_of(const struct event *event, int64_t stretch_ns)
{
	struct sample part = event->sample;
	double share, scatter, cut;

	if (!part.slice)
		return part;
	share = (double)stretch_ns / (double)(event->time_ns - part.begin_ns);
	scatter = (part.ci95 * part.ci95 - part.bias95 * part.bias95) * share;
	cut = part.value * share * (1 - share);
	part.value *= share;
	part.bias95 *= share;
	part.ci95 = sqrt(scatter + cut * cut + part.bias95 * part.bias95);
	part.observed_ns = llround((double)part.observed_ns * share);
	return part;
}

void counters_add(struct counters *counters, const struct event *event, const struct period *period)
{
	int64_t stretch_ns = stretch_of(event, period);
	const struct sample part = part_of(event, stretch_ns), *sample = &part;
	struct counter_sums *sums = sums_of(counters, sample->series);
	double weight = stretch_ns == TIME_UNKNOWN ? 1 : stretch_ns;
	bool known = isfinite(sample->value);

	if (sample->partial) {
		sums->now.had_partial |= known;
		if (known)
			add_extremes(&sums->now, sample->value, sample->value, sample->value);
		return;
	}
	if (!sums->now.touched)
		sums->now.first_ns = stretch_ns == TIME_UNKNOWN ? event->time_ns : sample->begin_ns;
	sums->last_ns = event->time_ns;
	sums->last_stretch_ns = time_between(sample->begin_ns, event->time_ns);
	sums->now.touched = true;
	sums->now.estimated |= sample->estimated;
	sums->now.offered += weight;
	sums->now.observed +=
		sample->estimated ? sample->observed_ns + sample->observed_share : known * weight;
	sums->ever_known |= known;
	if (!known)
		add_unknown(sums, event);
	if (sample->series->held) {
		hold_until(sums, event->time_ns, period);
		sums->holding = known;
		sums->held = sample->value;
		sums->held_since_ns = event->time_ns;
	} else if (known) {
		add_known(sums, sample, weight);
	}
}

/* A series that has missed two samples has ended. */
static int64_t life_of(const struct counter_sums *sums, const struct period *period)
{
	int64_t end_ns = period_end(period, sums->series->subject.timeline);

	if ((end_ns - sums->last_ns) / 2 > MAX(sums->last_stretch_ns, 0))
		end_ns = sums->last_ns;
	return MAX(end_ns - MAX(sums->now.first_ns, period_begin(period)), 0);
}

static struct report_counter summarise(struct counter_sums sums, const struct period *period,
				       struct arena *arena)
{
	const struct timeline *timeline = sums.series->subject.timeline;
	const struct period_sums *now = &sums.now;
	struct report_counter result = { series_keep(sums.series, arena),
					 .estimated = now->estimated };

	result.total = result.rate = result.ci95 = result.variance = NAN;
	result.last = result.min = result.mean = result.max = result.busy_ns = NAN;
	hold_until(&sums, period_end(period, timeline), period);
	result.life_ns = life_of(&sums, period);
	result.coverage = now->offered ? fmin(now->observed / now->offered, 1) : sums.ever_known;
	if (!now->known && !(sums.counts_incidents && !now->touched)) {
		result.reason = arena_string(arena, sums.reason);
	} else if (now->had_slices && now->total <= 0) {
		result.reason =
			arena_printf(arena, "not seen in %s", format_duration(now->observed).text);
	} else if (sums.series->kind == SERIES_AMOUNT) {
		double over_ns = now->total_ns ? now->total_ns : period_length(period, timeline);

		result.total = now->total;
		result.rate = over_ns ? now->total * NS_PER_S / over_ns : NAN;
		result.ci95 =
			now->estimated ? sqrt(now->ci95_squared + now->bias95 * now->bias95) : NAN;
	} else if (now->has_extremes) {
		result.last = sums.series->held && !sums.holding ? NAN : now->last;
		result.min = now->min;
		result.max = now->max;
		result.mean = now->mean.count ? mean_value(&now->mean) : now->last;
		result.busy_ns = result.mean / 100 * result.life_ns;
		result.mean = now->had_excess ? fmin(result.mean, 100) : result.mean;
		result.ci95 = mean_ci95(&now->mean);
		if (sums.series->kind == SERIES_DISTRIBUTION) {
			result.count = fmin(now->mean.weight, 0x1p63);
			result.variance = mean_variance(&now->mean);
		}
	}
	return result;
}

/* A counter that has fallen silent, as a process's do when it ends, leaves the report. */
static bool is_current(const struct counter_sums *sums)
{
	return sums->now.touched || sums->holding || sums->counts_incidents ||
	       (sums->reason && !sums->ever_known && !sums->series->transient);
}

static void explain_impossible(const struct counter_sums *sums, struct report *report)
{
	struct finding *finding =
		report_add_finding(report, "impossible_reading", sums->impossible_ns,
				   "%s gave an impossible reading, which is left out: %s.",
				   sums->series->name, sums->impossible);

	finding->series = series_keep(sums->series, &report->arena);
	finding_add_evidence(finding, "readings", sums->impossible_count, NULL);
}

static void report_each(const struct counter_sums *list, const struct period *period,
			struct report *report)
{
	array_each(sums, list) {
		if (is_current(sums))
			arrput(report->counters, summarise(*sums, period, &report->arena));
		if (sums->impossible)
			explain_impossible(sums, report);
	}
}

void counters_report(const struct counters *counters, const struct period *period,
		     struct report *report)
{
	report_each(counters->sums, period, report);
	report_each(counters->ended, period, report);
	if (counters->unlisted)
		report_add_loss(report, NULL, counters->unlisted,
				"counters of processes that have ended are not listed; "
				"the heaviest are, and the totals are whole");
}

void counters_restart(struct counters *counters)
{
	array_each(sums, counters->sums) {
		free(sums->impossible);
		sums->impossible = NULL;
		sums->impossible_count = 0;
		sums->now = (struct period_sums){ 0 };
	}
	array_each(sums, counters->ended)
		free_sums(sums);
	arrfree(counters->ended);
	counters->unlisted = 0;
}

void counters_free(struct counters *counters)
{
	counters_restart(counters);
	array_each(sums, counters->sums)
		free_sums(sums);
	arrfree(counters->sums);
}
