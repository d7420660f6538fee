#include <math.h>

#include "track/cadence.h"

enum { MIN_INTERVALS = 16, BURST = 3, WINDOW = 4, MIN_SPACINGS = 3, PHASE_FLIPS = 6 };

/* A cadence this close above a whole number is that number, and never skips a vblank more. */
#define WHOLE_TOLERANCE 0.01
/* Flips come at whole vblanks, so one may be a vblank off the beat; the rest allows for jitter. */
#define BEAT_TOLERANCE 1.5
#define ALMOST_A_VBLANK 0.95

static int ascending(const void *left, const void *right)
{
	return ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

static uint32_t median_of(const uint32_t *values, size_t count)
{
	uint32_t sorted[CADENCE_MAX_INTERVALS];

	memcpy(sorted, values, count * sizeof(*values));
	qsort(sorted, count, sizeof(*sorted), ascending);
	return sorted[count / 2];
}

static double sum_of(const uint32_t *values, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return sum;
}

/* Leaves out the breaks, and the bursts that catch up. Returns how many are kept. */
static size_t keep_usual(const uint32_t *intervals, size_t count, uint32_t median, uint32_t *usual)
{
	size_t kept = 0;

	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && intervals[end] < median;)
			end++;
		/* Early flips at the very start may be the rest of a burst. */
		if (intervals[first] < median || intervals[first] > median + 1ull ||
		    end - first > BURST)
			continue;
		for (size_t i = first; i < end; i++)
			if (intervals[i] + 1ull >= median)
				usual[kept++] = intervals[i];
	}
	return kept;
}

/* A source a little slower than the display skips vblanks at even distances; faults do not. */
static bool skips_evenly(const uint32_t *intervals, size_t count)
{
	uint32_t spacings[CADENCE_MAX_INTERVALS], median;
	size_t found = 0, even = 0, last = SIZE_MAX;
	double tolerance;

	for (size_t i = 0; i < count; i++) {
		if (intervals[i] == 1)
			continue;
		if (last != SIZE_MAX)
			spacings[found++] = i - last;
		last = i;
	}
	if (found < MIN_SPACINGS)
		return false;
	median = median_of(spacings, found);
	/* Jitter moves a skip far, and the more there are, the less can chance pass for order. */
	tolerance = fmax(1, (found < 2 * MIN_SPACINGS ? 0.15 : 0.35) * median);
	for (size_t i = 0; i < found; i++)
		even += fabs((double)spacings[i] - median) <= tolerance;
	return 10 * even >= 7 * found;
}

static bool keeps_beat(const uint32_t *intervals, size_t count, double cadence)
{
	size_t windows = count - WINDOW + 1, on_beat = 0;

	for (size_t i = 0; i < windows; i++)
		on_beat += fabs(sum_of(intervals + i, WINDOW) - WINDOW * cadence) < BEAT_TOLERANCE;
	return 20 * on_beat >= 17 * windows;
}

double cadence_find(const uint32_t *intervals, size_t count)
{
	uint32_t usual[CADENCE_MAX_INTERVALS], median;
	double cadence;
	size_t kept;

	if (count < MIN_INTERVALS)
		return NAN;
	median = median_of(intervals, count);
	kept = keep_usual(intervals, count, median, usual);
	if (kept < MIN_INTERVALS || 3 * kept < 2 * count)
		return NAN;
	cadence = median == 1 && !skips_evenly(usual, kept) ? 1 : sum_of(usual, kept) / kept;
	return keeps_beat(usual, kept, cadence) ? cadence : NAN;
}

uint32_t cadence_room(double cadence, uint32_t interval)
{
	/* Whole vblanks may make a break look shorter than it was. */
	double rounding = fmax(0.5, fmin(cadence / 4, ALMOST_A_VBLANK));

	if (!(interval > ceil(cadence - WHOLE_TOLERANCE)))
		return 0;
	return fmin(floor((interval + rounding) / cadence), interval) - 1;
}

/* How far behind the beat the next flips are on average, from `index` on in either direction. */
static double mean_lag(double cadence, const uint32_t *intervals, size_t count, size_t index,
		       int direction)
{
	double lag = 0, sum = 0;
	size_t flips = 1;

	for (; flips < PHASE_FLIPS && index < count && !cadence_room(cadence, intervals[index]);
	     index += direction, flips++) {
		lag += intervals[index] - cadence;
		sum += lag;
	}
	return sum / flips;
}

struct cadence_break cadence_break(double cadence, const uint32_t *intervals, size_t count,
				   size_t index)
{
	struct cadence_break result = { cadence_room(cadence, intervals[index]) };
	double lag = intervals[index] - cadence;
	size_t next = index + 1;

	if (!result.room)
		return result;
	for (; next < count && intervals[next] < cadence - 0.25 && lag > 0; next++)
		lag += intervals[next] - cadence;
	result.early = next - index - 1;
	/* One flip may be up to a vblank off the beat; the mean of several is much nearer. */
	lag += mean_lag(cadence, intervals, count, next, 1) +
	       mean_lag(cadence, intervals, count, index - 1, -1);
	/* Where one frame more or less is an even bet, it is the smaller number. */
	result.missed = fmax(0, fmin(ceil(lag / cadence - 0.5),
				     floor((intervals[index] + ALMOST_A_VBLANK) / cadence) - 1));
	return result;
}
