#include <math.h>

#include "timeline/clock.h"
#include "track/period.h"

#define GRID_TOLERANCE 0.25
/* Only intervals this close to the grid prove anything. */
#define CLOSE_TOLERANCE 0.15
#define MIN_SHARE_ON_GRID 0.8
/* Intervals this close to each other are taken for the same number of periods. */
#define CLUSTER_WIDTH 1.1

/* Longer intervals say little of the period, since their multiple is in doubt. */
enum { MAX_MULTIPLE = 8 };

static const struct frame_period unsteady = { NAN };

static bool is_timed(const struct frame_interval *interval)
{
	return interval->ns > 0 && !interval->over_loss;
}

struct fit {
	size_t timed, on_grid, close;
	size_t unhindered, single; /* with nothing to skip a frame for; those one period long */
	size_t doubtful; /* longer than a period only by numbers that nothing else supports */
	double total_ns, periods, distance;
	uint32_t multiples_seen; /* a bit for each */
	bool fed;		 /* one period passed with a buffer to hand */
	bool plausible;
};

static void add_to_fit(struct fit *fit, const struct frame_interval *interval, double period_ns)
{
	double periods = interval->ns / period_ns, whole = round(periods);
	bool unhindered = !interval->starved && interval->step <= 1;

	if (whole > MAX_MULTIPLE && !unhindered)
		return;
	fit->timed++;
	fit->unhindered += unhindered;
	if (!whole || whole > MAX_MULTIPLE || fabs(periods - whole) > GRID_TOLERANCE)
		return;
	fit->on_grid++;
	fit->single += unhindered && whole == 1;
	fit->doubtful += whole > 1 && interval->step > 1 && !interval->numbers_likely;
	fit->total_ns += interval->ns;
	fit->periods += whole;
	fit->distance += fabs(periods - whole);
	if (fabs(periods - whole) <= CLOSE_TOLERANCE) {
		fit->close++;
		fit->multiples_seen |= 1U << (unsigned)whole;
	}
	fit->fed |= whole == 1 ? !interval->ran_out : whole == interval->step;
	/* A driver that gets a buffer fills it within three periods. */
	if (interval->starved && interval->starved_ns != TIME_UNKNOWN)
		fit->plausible &= interval->ns - interval->starved_ns < 3 * period_ns;
}

static struct fit fit_to(const struct frame_interval *intervals, size_t count, double period_ns)
{
	struct fit fit = { .plausible = true };

	for (size_t i = 0; i < count; i++)
		if (is_timed(&intervals[i]))
			add_to_fit(&fit, &intervals[i], period_ns);
	return fit;
}

static bool is_steady(const struct fit *fit)
{
	return fit->on_grid && fit->on_grid >= MIN_SHARE_ON_GRID * fit->timed &&
	       2 * fit->single >= fit->unhindered;
}

static struct frame_period period_of(const struct fit *fit)
{
	bool multiples_differ = fit->multiples_seen & (fit->multiples_seen - 1);

	return (struct frame_period){ fit->total_ns / fit->periods, fit->distance / fit->on_grid,
				      fit->on_grid, fit->fed || multiples_differ };
}

struct frame_period period_refine(const struct frame_interval *intervals, size_t count,
				  double guess_ns)
{
	struct fit fit = fit_to(intervals, count, guess_ns);

	return is_steady(&fit) ? period_of(&fit) : unsteady;
}

static int shortest_first(const void *left, const void *right)
{
	return ORDER(*(const double *)left, *(const double *)right);
}

/* The longest time that one period can be, by each interval, in rising order. */
static size_t list_bounds(const struct frame_interval *intervals, size_t count, double *bounds)
{
	const struct frame_interval *each, *end = intervals + count;
	double one_step_ns = INFINITY;
	size_t listed = 0;

	for (each = intervals; each < end; each++)
		if (is_timed(each) && each->step <= 1)
			one_step_ns = fmin(one_step_ns, each->ns);
	for (each = intervals; each < end; each++) {
		/* Numbers that skip in the time of one step do not count frames. */
		bool by_numbers = each->numbers_likely && each->step > 1 &&
				  (isinf(one_step_ns) || each->ns > 1.5 * one_step_ns);

		if (is_timed(each))
			bounds[listed++] = (double)each->ns / (by_numbers ? each->step : 1);
	}
	qsort(bounds, listed, sizeof(*bounds), shortest_first);
	return listed;
}

/* A finer grid catches more by chance, so it must fit all, and closely. */
static bool fits_better(const struct fit *finer, const struct fit *best)
{
	return !best->fed && finer->plausible && finer->close == finer->timed &&
	       finer->close > best->close;
}

/* With no buffer for most frames, even the shortest intervals may be several periods long. */
static struct fit best_fraction(const struct frame_interval *intervals, size_t count,
				double cluster_ns)
{
	struct fit best = { 0 };

	for (int multiple = 1; multiple <= MAX_MULTIPLE; multiple++) {
		struct fit fit = fit_to(intervals, count, cluster_ns / multiple);

		/* An error in the first guess grows with the length of an interval. */
		if (fit.on_grid)
			fit = fit_to(intervals, count, fit.total_ns / fit.periods);
		if (!is_steady(&fit) || 2 * fit.doubtful > fit.on_grid)
			continue;
		if (multiple == 1 || fits_better(&fit, &best))
			best = fit;
	}
	return best;
}

struct frame_period period_find(const struct frame_interval *intervals, size_t count)
{
	double bounds[PERIOD_MAX_INTERVALS];
	size_t listed = list_bounds(intervals, count, bounds);

	for (size_t first = 0, end; listed >= PERIOD_MIN_INTERVALS && first < listed; first = end) {
		struct fit fit;

		for (end = first; end < listed && bounds[end] <= CLUSTER_WIDTH * bounds[first];)
			end++;
		if (end - first < 2)
			continue;
		fit = best_fraction(intervals, count, bounds[(first + end) / 2]);
		if (fit.on_grid)
			return period_of(&fit);
	}
	return unsteady;
}
