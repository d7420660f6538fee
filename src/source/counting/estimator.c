#include <math.h>
#include <string.h>

#include "base/student.h"
#include "source/counting/cells.h"
#include "source/counting/estimator.h"

/* Observations are summed up in blocks, which bounds the memory and lets a rhythm change. */
#define BLOCK_OBSERVATIONS 512
#define BLOCK_NS (6 * NS_PER_S)
/* Earlier observations that are kept, since a short period alone shows neither rhythm nor variance.
 */
#define KEPT_OBSERVATIONS 256
/* An engine was off if a run of empty observations had at most this chance with it on. */
#define SLEEP_CHANCE 0.005
/* An engine that is on may leave out this share of its bursts. */
#define SKIPPED_FRAMES 0.1
/* Between bursts, a Fourier series still swings by this share of their rate. */
#define RIPPLE 0.1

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

/* The rate at which the typical byte moved. */
static double burst_rate(const struct estimator *estimator)
{
	double sum = 0, squares = 0;

	array_each(observation, estimator->observations) {
		sum += observation->rate;
		squares += observation->rate * observation->rate;
	}
	return sum > 0 ? squares / sum : INFINITY;
}

/*
 * The chance that an engine which is on moves nothing during an observation. Where bursts end early
 * in some frames and late in others, the rhythm expects only a part of their rate.
 */
static double chance_of_nothing(const struct rhythm *rhythm, const struct observation *observation,
				double burst)
{
	double terms[RHYTHM_MAX_TERMS], share;

	rhythm_terms(rhythm, observation->begin_ns, observation->end_ns, terms);
	share = rhythm_rate(rhythm, rhythm->shape, terms) / burst;
	return share < RIPPLE ? 1 : fmax(1 - share, SKIPPED_FRAMES);
}

/*
 * Marks each run of empty observations that missed too many bursts: the engine was off, and its
 * rhythm does not apply there. Returns whether any observation is newly marked.
 */
static bool mark_sleep(struct estimator *estimator, size_t from)
{
	const struct observation *observations = estimator->observations;
	size_t count = arrlenu(observations);
	double burst = burst_rate(estimator);
	bool marked = false;

	while (from && observations[from - 1].rate == 0)
		from--;
	for (size_t end; from < count; from = end + 1) {
		double chance = 1;

		for (end = from; end < count && observations[end].rate == 0; end++)
			chance *= estimator->asleep[end]
					  ? 0
					  : chance_of_nothing(&estimator->rhythm,
							      &observations[end], burst);
		if (chance > SLEEP_CHANCE)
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

/* Sums up a part of the time since the last block. The parts come in order. */
static void sum_up(struct estimator *estimator, int64_t begin_ns, int64_t end_ns, int64_t until_ns)
{
	size_t count = arrlenu(estimator->observations);

	if (count > estimator->settled) {
		if (begin_ns == estimator->settled_ns)
			update_rhythm(estimator);
		cells_add(estimator, begin_ns, end_ns, until_ns);
	}
	if (end_ns < until_ns)
		return;
	estimator->settled = count;
	estimator->settled_ns = until_ns;
	forget(estimator, count - MIN(count, KEPT_OBSERVATIONS));
}

static void settle(struct estimator *estimator, int64_t until_ns)
{
	sum_up(estimator, estimator->settled_ns, until_ns, until_ns);
}

bool estimator_is_full(const struct estimator *estimator, int64_t end_ns)
{
	size_t own = arrlenu(estimator->observations) - estimator->settled;

	return own >= BLOCK_OBSERVATIONS || (own && end_ns - estimator->settled_ns > BLOCK_NS);
}

void estimator_add(struct estimator *estimator, int64_t begin_ns, int64_t end_ns,
		   const double *rates)
{
	struct observation observation = { begin_ns, end_ns };

	if (arrlen(estimator->observations))
		observation.begin_ns = MAX(begin_ns, arrlast(estimator->observations).end_ns);
	if (end_ns <= MAX(observation.begin_ns, estimator->settled_ns))
		return;
	if (estimator_is_full(estimator, end_ns)) {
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

int64_t estimator_take_slice(struct estimator *estimator, int64_t begin_ns, int64_t end_ns,
			     int64_t until_ns, struct estimate *estimates)
{
	int64_t observed_ns;

	sum_up(estimator, begin_ns, end_ns, until_ns);
	observed_ns = estimator->observed_ns;
	for (size_t c = 0; c < estimator->counters; c++) {
		estimates[c] = estimator->sums[c];
		if (arrlen(estimator->observations) < 3)
			estimates[c].errors[0] = NAN;
	}
	clear_sums(estimator);
	return observed_ns;
}

int64_t estimator_take(struct estimator *estimator, int64_t time_ns, struct estimate *estimates)
{
	int64_t observed_ns =
		estimator_take_slice(estimator, estimator->settled_ns, time_ns, time_ns, estimates);

	for (size_t c = 0; c < estimator->counters; c++)
		estimates[c].total = MAX(estimates[c].total, 0);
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
