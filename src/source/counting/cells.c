#include <math.h>
#include <string.h>

#include "source/counting/cells.h"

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

/* The time that is summed up: a part of the block that ends at `until_ns`, or all of it. */
struct part {
	int64_t begin_ns, end_ns, until_ns;
	size_t first, end; /* the observations whose cells reach into it */
};

static struct part part_of(const struct estimator *estimator, int64_t begin_ns, int64_t end_ns,
			   int64_t until_ns)
{
	struct part part = { begin_ns, end_ns, until_ns, estimator->settled,
			     arrlenu(estimator->observations) };

	while (part.first < part.end && cell_of(estimator, part.first, until_ns).end_ns <= begin_ns)
		part.first++;
	while (part.first < part.end &&
	       cell_of(estimator, part.end - 1, until_ns).begin_ns >= end_ns)
		part.end--;
	return part;
}

static struct observation cell_within(const struct estimator *estimator, size_t i, struct part part)
{
	struct observation cell = cell_of(estimator, i, part.until_ns);

	return (struct observation){ MAX(cell.begin_ns, part.begin_ns),
				     MIN(cell.end_ns, part.end_ns) };
}

static double share_within(const struct estimator *estimator, size_t i, struct part part)
{
	struct observation cell = cell_of(estimator, i, part.until_ns);
	struct observation within = cell_within(estimator, i, part);

	return (double)(within.end_ns - within.begin_ns) /
	       (double)MAX(cell.end_ns - cell.begin_ns, 1);
}

static void add_totals(struct estimator *estimator, struct part part)
{
	double *rates = estimator->residuals;

	for (size_t i = part.first; i < part.end; i++) {
		struct observation cell = cell_within(estimator, i, part);
		int64_t seen_ns = estimator->observations[i].end_ns -
				  MAX(estimator->observations[i].begin_ns, estimator->settled_ns);

		find_residuals(estimator, i, rates);
		add_expected(estimator, i, cell.begin_ns, cell.end_ns, 1, rates);
		for (size_t c = 0; c < estimator->counters; c++)
			estimator->sums[c].total +=
				rates[c] * (double)(cell.end_ns - cell.begin_ns);
		estimator->observed_ns +=
			(int64_t)ceil((double)seen_ns * share_within(estimator, i, part));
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
 * changes, which the cells already follow. A part with few observations also uses those around it.
 */
static void add_errors(struct estimator *estimator, struct part part)
{
	size_t own = part.end - part.first, wanted = MAX(own, ESTIMATE_PARTS) + 1;
	size_t end =
		MIN(MAX(part.end + (wanted - own) / 2, wanted), arrlenu(estimator->observations));
	size_t first = end - MIN(end, wanted);
	double *before = estimator->residuals, *now = before + estimator->counters;
	double overfit = 1, whole = 0;

	if (estimator->rhythmic)
		overfit = 1 /
			  (1 - estimator->rhythm.freedom / (double)estimator->observations_in_fit);
	for (size_t i = part.first; i < part.end; i++)
		whole += exposure(estimator, i, part.until_ns) * share_within(estimator, i, part);
	find_residuals(estimator, first, before);
	for (size_t i = first + 1; i < end; i++) {
		bool is_own = i >= part.first && i < part.end;
		double share = own <= ESTIMATE_PARTS ? whole / (double)(end - first - 1)
			       : is_own		     ? exposure(estimator, i, part.until_ns)
						     : 0;

		find_residuals(estimator, i, now);
		add_error(estimator, now, before, overfit * sqrt(share / 2));
		memcpy(before, now, estimator->counters * sizeof(*now));
		if (estimator->rhythmic && is_own &&
		    estimator->asleep[i] != estimator->asleep[i - 1])
			add_sleep_error(estimator, i);
	}
}

void cells_add(struct estimator *estimator, int64_t begin_ns, int64_t end_ns, int64_t until_ns)
{
	struct part part = part_of(estimator, begin_ns, end_ns, until_ns);

	if (part.first == part.end)
		return;
	add_totals(estimator, part);
	add_errors(estimator, part);
}
