#include <math.h>
#include <string.h>

#include "base/student.h"
#include "source/counting/estimator.h"
#include "source/counting/rhythm.h"

/* Observations are summed up in blocks, which bounds the memory and lets a rhythm change. */
#define BLOCK_OBSERVATIONS 512
#define BLOCK_NS (6 * NS_PER_S)
/* Earlier observations that are kept, since a short period alone shows neither rhythm nor variance.
 */
#define KEPT_OBSERVATIONS 256
/*
 * The relative error that reading the counters adds at each turn. The variance of the observations
 * cannot show it.
 */
#define SYSTEMATIC_ERROR 0.01

struct estimator {
	size_t counters;
	/* stb_ds arrays. An observation has the sum of its `counters` rates. */
	struct observation *observations;
	double *rates;
	bool *asleep;
	size_t settled; /* how many of the observations are in a sum already */
	int64_t settled_ns;

	bool rhythmic;
	struct rhythm rhythm;
	double (*shapes)[RHYTHM_MAX_TERMS];
	size_t observations_in_fit;
	size_t observations_since_fit;

	struct estimate *sums;
	int64_t observed_ns;
	uint32_t next_part;
	double *residuals; /* room for two observations */
};

struct estimator *estimator_new(size_t counters)
{
	struct estimator *estimator = xcalloc(1, sizeof(*estimator));

	estimator->counters = counters;
	estimator->shapes = xcalloc(counters, sizeof(*estimator->shapes));
	estimator->sums = xcalloc(counters, sizeof(*estimator->sums));
	estimator->residuals = xcalloc(2 * counters, sizeof(*estimator->residuals));
	return estimator;
}

void estimator_free(struct estimator *estimator)
{
	if (!estimator)
		return;
	arrfree(estimator->observations);
	arrfree(estimator->rates);
	arrfree(estimator->asleep);
	free(estimator->shapes);
	free(estimator->sums);
	free(estimator->residuals);
	free(estimator);
}

static void forget(struct estimator *estimator, size_t count)
{
	if (!count)
		return;
	arrdeln(estimator->observations, 0, count);
	arrdeln(estimator->asleep, 0, count);
	arrdeln(estimator->rates, 0, count * estimator->counters);
	estimator->settled = arrlenu(estimator->observations);
}

static void clear_sums(struct estimator *estimator)
{
	memset(estimator->sums, 0, estimator->counters * sizeof(*estimator->sums));
	estimator->observed_ns = 0;
}

void estimator_start(struct estimator *estimator, int64_t time_ns)
{
	forget(estimator, arrlenu(estimator->observations));
	clear_sums(estimator);
	estimator->settled_ns = time_ns;
	estimator->rhythmic = false;
	estimator->observations_in_fit = 0;
}

/* The first of the observations that are recent enough to show the present rhythm. */
static size_t first_recent(const struct estimator *estimator)
{
	size_t first = arrlenu(estimator->observations);

	while (first && arrlast(estimator->observations).end_ns -
					estimator->observations[first - 1].begin_ns <=
				RHYTHM_MAX_SPAN_NS)
		first--;
	return first;
}

static bool expects_burst(const struct rhythm *rhythm, const struct observation *observation)
{
	double terms[RHYTHM_MAX_TERMS];

	rhythm_terms(rhythm, observation->begin_ns, observation->end_ns, terms);
	return rhythm_rate(rhythm, rhythm->shape, terms) > rhythm->shape[0];
}

/*
 * Marks each run of empty observations that missed bursts: the engine was off, and its rhythm does
 * not apply there. Returns whether any observation is newly marked.
 */
static bool mark_sleep(struct estimator *estimator, size_t from)
{
	const struct observation *observations = estimator->observations;
	size_t count = arrlenu(observations);
	bool marked = false;

	while (from && observations[from - 1].rate == 0)
		from--;
	for (size_t end; from < count; from = end + 1) {
		size_t missed = 0;

		for (end = from; end < count && observations[end].rate == 0; end++)
			missed += estimator->asleep[end] ||
				  expects_burst(&estimator->rhythm, &observations[end]);
		if (missed < (end - from < 8 ? 2 : 1))
			continue;
		for (size_t i = from; i < end; i++) {
			marked |= !estimator->asleep[i];
			estimator->asleep[i] = true;
		}
	}
	return marked;
}

static void find_rhythm(struct estimator *estimator, size_t first)
{
	struct observation *awake = NULL;

	for (size_t i = first; i < arrlenu(estimator->observations); i++)
		if (!estimator->asleep[i])
			arrput(awake, estimator->observations[i]);
	estimator->rhythmic = rhythm_find(&estimator->rhythm, awake, arrlenu(awake));
	estimator->observations_in_fit = arrlenu(awake);
	estimator->observations_since_fit = 0;
	arrfree(awake);
}

static void fit_counters(struct estimator *estimator, size_t first)
{
	const struct rhythm *rhythm = &estimator->rhythm;
	double terms[RHYTHM_MAX_TERMS];

	memset(estimator->shapes, 0, estimator->counters * sizeof(*estimator->shapes));
	for (size_t i = first; i < arrlenu(estimator->observations); i++) {
		const double *rates = &estimator->rates[i * estimator->counters];

		if (estimator->asleep[i])
			continue;
		rhythm_terms(rhythm, estimator->observations[i].begin_ns,
			     estimator->observations[i].end_ns, terms);
		for (size_t c = 0; c < estimator->counters; c++)
			for (size_t t = 0; t < rhythm->terms; t++)
				estimator->shapes[c][t] += terms[t] * rates[c];
	}
	for (size_t c = 0; c < estimator->counters; c++)
		rhythm_solve(rhythm, estimator->shapes[c]);
}

/*
 * Searching for the rhythm is costly, so the result is reused until a quarter of the observations
 * are new.
 */
static void update_rhythm(struct estimator *estimator)
{
	size_t first = first_recent(estimator);

	if (estimator->observations_since_fit * 4 < estimator->observations_in_fit) {
		if (estimator->rhythmic)
			mark_sleep(estimator, estimator->settled);
		return;
	}
	find_rhythm(estimator, first);
	if (estimator->rhythmic && mark_sleep(estimator, first))
		find_rhythm(estimator, first);
	if (estimator->rhythmic)
		fit_counters(estimator, first);
}

/* Adds `weight` times each counter's rate that the rhythm expects near an observation. */
static void add_expected(const struct estimator *estimator, size_t observation, int64_t begin_ns,
			 int64_t end_ns, double weight, double *rates)
{
	double terms[RHYTHM_MAX_TERMS];

	if (!estimator->rhythmic || estimator->asleep[observation])
		return;
	rhythm_terms(&estimator->rhythm, begin_ns, end_ns, terms);
	for (size_t c = 0; c < estimator->counters; c++)
		rates[c] += weight * rhythm_rate(&estimator->rhythm, estimator->shapes[c], terms);
}

/* The observed rates minus those that the rhythm predicts. */
static void find_residuals(const struct estimator *estimator, size_t i, double *residuals)
{
	memcpy(residuals, &estimator->rates[i * estimator->counters],
	       estimator->counters * sizeof(*residuals));
	add_expected(estimator, i, estimator->observations[i].begin_ns,
		     estimator->observations[i].end_ns, -1, residuals);
}

/* An observation's cell is the time that is nearer to it than to any other observation. */
static struct observation cell_of(const struct estimator *estimator, size_t i, int64_t until_ns)
{
	const struct observation *observation = &estimator->observations[i];
	struct observation cell = { estimator->settled_ns, until_ns };

	if (i > estimator->settled)
		cell.begin_ns = observation[-1].end_ns +
				(observation->begin_ns - observation[-1].end_ns) / 2;
	if (i + 1 < arrlenu(estimator->observations))
		cell.end_ns =
			observation->end_ns + (observation[1].begin_ns - observation->end_ns) / 2;
	return cell;
}

/* The factor from the variance of an observation's rate to the variance of its cell's amount. */
static double exposure(const struct estimator *estimator, size_t i, int64_t until_ns)
{
	struct observation cell = cell_of(estimator, i, until_ns);
	double length = (double)(cell.end_ns - cell.begin_ns);
	double seen =
		(double)(estimator->observations[i].end_ns - estimator->observations[i].begin_ns);

	return length * MAX(length - seen, 0);
}

static void add_totals(struct estimator *estimator, int64_t until_ns)
{
	double *rates = estimator->residuals;

	for (size_t i = estimator->settled; i < arrlenu(estimator->observations); i++) {
		struct observation cell = cell_of(estimator, i, until_ns);

		find_residuals(estimator, i, rates);
		add_expected(estimator, i, cell.begin_ns, cell.end_ns, 1, rates);
		for (size_t c = 0; c < estimator->counters; c++)
			estimator->sums[c].total +=
				rates[c] * (double)(cell.end_ns - cell.begin_ns);
		estimator->observed_ns +=
			estimator->observations[i].end_ns -
			MAX(estimator->observations[i].begin_ns, estimator->settled_ns);
	}
}

/* Adds `weight` times the difference to the next part, with a sign that seems random. */
static void add_error(struct estimator *estimator, const double *now, const double *before,
		      double weight)
{
	uint32_t part = estimator->next_part++, hash = part * 0x9e3779b1u;

	if ((hash ^ hash >> 15) * 0x85ebca6bu >> 31)
		weight = -weight;
	for (size_t c = 0; c < estimator->counters; c++)
		estimator->sums[c].errors[part % ESTIMATE_PARTS] += weight * (now[c] - before[c]);
}

/*
 * Adds the error of not knowing exactly when, between two observations, an engine started or
 * stopped.
 */
static void add_sleep_error(struct estimator *estimator, size_t i)
{
	const struct observation *observations = estimator->observations;
	size_t other = estimator->asleep[i] ? MIN(i + 1, arrlenu(observations) - 1) : i - MIN(i, 2);
	double gap = (double)MAX(llabs(observations[i].begin_ns - observations[other].begin_ns),
				 observations[i].begin_ns - observations[i - 1].begin_ns);
	uint32_t part = estimator->next_part++ % ESTIMATE_PARTS;

	for (size_t c = 0; c < estimator->counters; c++)
		estimator->sums[c].errors[part] =
			hypot(estimator->sums[c].errors[part], estimator->shapes[c][0] * gap / 2);
}

/*
 * Estimates the variance from the differences between neighbouring residuals. That leaves out slow
 * changes, which the cells already follow. A block with few observations also uses earlier ones.
 */
static void add_errors(struct estimator *estimator, int64_t until_ns)
{
	size_t count = arrlenu(estimator->observations), own = count - estimator->settled;
	size_t first = count - MIN(count, MAX(own, ESTIMATE_PARTS) + 1);
	double *before = estimator->residuals, *now = before + estimator->counters;
	double overfit = 1, whole = 0;

	if (estimator->rhythmic)
		overfit = 1 /
			  (1 - estimator->rhythm.freedom / (double)estimator->observations_in_fit);
	for (size_t i = estimator->settled; i < count; i++)
		whole += exposure(estimator, i, until_ns);
	find_residuals(estimator, first, before);
	for (size_t i = first + 1; i < count; i++) {
		double share = own > ESTIMATE_PARTS ? exposure(estimator, i, until_ns)
						    : whole / (double)(count - first - 1);

		find_residuals(estimator, i, now);
		add_error(estimator, now, before, overfit * sqrt(share / 2));
		memcpy(before, now, estimator->counters * sizeof(*now));
		if (estimator->rhythmic && i >= estimator->settled &&
		    estimator->asleep[i] != estimator->asleep[i - 1])
			add_sleep_error(estimator, i);
	}
}

/* Sums up the time since the last call. */
static void settle(struct estimator *estimator, int64_t until_ns)
{
	size_t count = arrlenu(estimator->observations);

	if (count > estimator->settled) {
		update_rhythm(estimator);
		add_totals(estimator, until_ns);
		add_errors(estimator, until_ns);
	}
	estimator->settled = count;
	estimator->settled_ns = until_ns;
	forget(estimator, count - MIN(count, KEPT_OBSERVATIONS));
}

void estimator_add(struct estimator *estimator, int64_t begin_ns, int64_t end_ns,
		   const double *rates)
{
	size_t count = arrlenu(estimator->observations), own = count - estimator->settled;
	struct observation observation = { begin_ns, end_ns };

	if (count)
		observation.begin_ns = MAX(begin_ns, arrlast(estimator->observations).end_ns);
	if (end_ns <= MAX(observation.begin_ns, estimator->settled_ns))
		return;
	if (own >= BLOCK_OBSERVATIONS || (own && end_ns - estimator->settled_ns > BLOCK_NS)) {
		int64_t last_ns = arrlast(estimator->observations).end_ns;

		settle(estimator, last_ns + (observation.begin_ns - last_ns) / 2);
	}
	for (size_t c = 0; c < estimator->counters; c++) {
		observation.rate += rates[c];
		arrput(estimator->rates, rates[c]);
	}
	arrput(estimator->observations, observation);
	arrput(estimator->asleep, false);
	estimator->observations_since_fit++;
}

int64_t estimator_take(struct estimator *estimator, int64_t time_ns, struct estimate *estimates)
{
	int64_t observed_ns;

	settle(estimator, time_ns);
	observed_ns = estimator->observed_ns;
	for (size_t c = 0; c < estimator->counters; c++) {
		estimates[c] = estimator->sums[c];
		estimates[c].total = MAX(estimates[c].total, 0);
		if (arrlen(estimator->observations) < 3)
			estimates[c].errors[0] = NAN;
	}
	clear_sums(estimator);
	return observed_ns;
}

double estimate_ci95(double total, const double errors[ESTIMATE_PARTS])
{
	double squares = 0, fourths = 0, freedom;

	for (size_t i = 0; i < ESTIMATE_PARTS; i++) {
		squares += errors[i] * errors[i];
		fourths += errors[i] * errors[i] * errors[i] * errors[i];
	}
	/*
	 * A variance that comes from few parts is uncertain itself, so it has few degrees of
	 * freedom.
	 */
	freedom = fourths > 0 ? 1.5 * squares * squares / fourths : 1;
	return hypot(student_t95(freedom) * sqrt(squares), SYSTEMATIC_ERROR * total);
}
