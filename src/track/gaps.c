#include <math.h>

#include "timeline/clock.h"
#include "track/gaps.h"

#define MIN_STALL_NS (500 * NS_PER_MS)
/* An interval that differs from the period by less than this share is an ordinary one. */
#define MIN_DEVIATION 0.15
#define MAX_TOLERANCE 0.3
/* Uneven intervals fit a grid this closely only by rare chance. */
#define CLEAN_JITTER 0.03

/* This many odd intervals in a row are a change of rate. */
enum { RUN = 3, STALL_PERIODS = 8 };
enum { FIRM_INTERVALS = 24, FRAMES_TO_OUTLIVE_A_PAUSE = 32, SKIPS_TO_TRUST = 8 };

void gaps_reset(struct gap_counter *counter)
{
	*counter = (struct gap_counter){ .period.ns = NAN };
}

static void forget_oldest(struct gap_counter *counter, size_t count)
{
	counter->count -= count;
	memmove(counter->intervals, counter->intervals + count,
		counter->count * sizeof(*counter->intervals));
}

void gaps_add(struct gap_counter *counter, struct frame_interval interval)
{
	if (counter->count == PERIOD_MAX_INTERVALS)
		forget_oldest(counter, 1);
	if (counter->numbering == NUMBERING_OTHER && !interval.over_loss)
		interval.step = MIN(interval.step, 1);
	counter->numbers_move |= interval.step && counter->numbering != NUMBERING_OTHER;
	counter->intervals[counter->count++] = interval;
	counter->waiting++;
}

static bool is_steady(const struct gap_counter *counter)
{
	return !isnan(counter->period.ns);
}

double gaps_usual_ns(const struct gap_counter *counter)
{
	double total_ns = 0, frames = 0;

	if (is_steady(counter))
		return counter->period.ns;
	for (const struct frame_interval *interval = counter->intervals;
	     interval < counter->intervals + counter->count; interval++) {
		if (interval->ns != TIME_UNKNOWN && !interval->starved && !interval->over_loss) {
			total_ns += interval->ns;
			frames += MAX(interval->step, 1);
		}
	}
	return frames ? total_ns / frames : NAN;
}

int64_t gaps_stall_ns(const struct gap_counter *counter)
{
	double usual_ns = is_steady(counter) ? counter->period.ns : 0;

	for (size_t i = 0; !is_steady(counter) && i < counter->count - counter->waiting; i++)
		usual_ns = MAX(usual_ns, counter->intervals[i].ns);
	return MAX(MIN_STALL_NS, (int64_t)MIN(STALL_PERIODS * usual_ns, TIME_LIMIT));
}

static double periods_in(const struct gap_counter *counter, const struct frame_interval *interval)
{
	return interval->ns / counter->period.ns;
}

/* 1 if it is longer than a period with no reason to be, -1 if it is shorter, else 0. */
static int oddity(const struct gap_counter *counter, const struct frame_interval *interval)
{
	double deviation = periods_in(counter, interval) - 1;

	if (interval->ns == TIME_UNKNOWN || interval->over_loss || interval->damaged ||
	    fabs(deviation) <= MAX(MIN_DEVIATION, 3 * counter->period.jitter))
		return 0;
	if (deviation < 0)
		return -1;
	return !interval->starved && interval->step <= 1;
}

static bool is_on_grid(const struct gap_counter *counter, const struct frame_interval *interval)
{
	const struct frame_period *period = &counter->period;
	double periods = periods_in(counter, interval);
	/* The error of the period itself adds up over a long interval. */
	double tolerance = (periods < STALL_PERIODS ? 0.05 : 0.02) +
			   3 * period->jitter * (1 + periods / period->count);

	return fabs(periods - round(periods)) <= MIN(tolerance, MAX_TOLERANCE);
}

/* Exposure moves one way. Frames that go missing at random do not. */
static bool rate_changes(const struct gap_counter *counter, const struct frame_interval *run)
{
	bool on_grid = true;

	for (size_t i = 0; i < RUN; i++) {
		if (oddity(counter, &run[i]) != oddity(counter, run))
			return false;
		on_grid &= is_on_grid(counter, &run[i]);
	}
	return !on_grid || (round(periods_in(counter, &run[1])) - round(periods_in(counter, run))) *
					   (round(periods_in(counter, &run[2])) -
					    round(periods_in(counter, &run[1]))) >=
				   0;
}

static void change_rate(struct gap_counter *counter)
{
	forget_oldest(counter, counter->count - counter->waiting);
	counter->period = period_refine(counter->intervals, RUN, counter->intervals[1].ns);
	if (counter->period.jitter > MIN_DEVIATION / 3)
		counter->period = (struct frame_period){ NAN };
}

/* A few triggers may fall near a grid by chance. */
static bool is_firm(struct frame_period period)
{
	return !isnan(period.ns) &&
	       (period.jitter <= CLEAN_JITTER || period.count >= FIRM_INTERVALS);
}

/* The usual period, from the intervals so far. Later ones may belong to another rate. */
static void follow_period(struct gap_counter *counter)
{
	size_t seen = counter->count - counter->waiting + 1;
	struct frame_period old = counter->period;

	if (is_steady(counter))
		counter->period =
			period_refine(counter->intervals,
				      MIN(MAX(seen, PERIOD_MIN_INTERVALS), counter->count), old.ns);
	counter->period.proven |= !isnan(old.ns) && old.proven;
	/* A rate may have changed again before there were enough intervals to refine it. */
	if (!is_steady(counter) && is_firm(old) && old.proven && seen < PERIOD_MIN_INTERVALS)
		counter->period = old;
	if (!is_steady(counter) || !counter->period.proven)
		counter->period = period_find(counter->intervals, counter->count);
}

/* Returns false if the period cannot be told without later intervals. */
static bool update_period(struct gap_counter *counter, bool due)
{
	const struct frame_interval *oldest = gaps_waiting(counter);
	bool was_steady = is_steady(counter);

	if (!was_steady)
		follow_period(counter);
	if (is_steady(counter) && oddity(counter, oldest)) {
		if (counter->waiting < RUN && !due)
			return false;
		if (counter->waiting >= RUN && rate_changes(counter, oldest)) {
			change_rate(counter);
			return true;
		}
	}
	if (was_steady)
		follow_period(counter);
	/* Once waiting has proved useless, frames go straight through. */
	return counter->period.proven || due || counter->count >= GAPS_MAX_WAITING;
}

static bool beat_is_firm(const struct gap_counter *counter)
{
	return is_firm(counter->period) ||
	       is_firm(period_refine(counter->intervals, counter->count, counter->period.ns));
}

static struct gap_count counted(double missing, enum gap_evidence evidence)
{
	return (struct gap_count){ CONTINUITY_COUNTED, MIN(MAX(missing, 0), INT32_MAX), evidence };
}

static struct gap_count uncounted(enum continuity continuity)
{
	return (struct gap_count){ continuity };
}

static struct gap_count count_over_loss(const struct gap_counter *counter,
					const struct frame_interval *interval)
{
	bool timed = is_steady(counter) && interval->ns != TIME_UNKNOWN;
	double periods = timed ? round(periods_in(counter, interval)) : NAN;

	if (periods == 1 || (interval->step == 1 && !(periods > 1)))
		return counted(0, GAP_BY_SEQUENCE);
	if (timed && interval->step && counter->numbering == NUMBERING_DELIVERED)
		return counted(periods - interval->step, GAP_BY_TIMESTAMP);
	return uncounted(CONTINUITY_LOST);
}

static int64_t shortest_interval(const struct gap_counter *counter)
{
	int64_t shortest_ns = INT64_MAX;

	for (size_t i = 0; i < counter->count; i++)
		if (counter->intervals[i].ns > 0)
			shortest_ns = MIN(shortest_ns, counter->intervals[i].ns);
	return shortest_ns;
}

static struct gap_count count_by_numbers(const struct gap_counter *counter,
					 const struct frame_interval *interval)
{
	if (interval->step > 1)
		return counted(interval->step - 1, GAP_BY_SEQUENCE);
	if (interval->ns == TIME_UNKNOWN && !counter->numbers_move)
		return uncounted(CONTINUITY_UNTIMED);
	if (interval->ran_out && interval->starved_ns >= shortest_interval(counter) &&
	    interval->starved_ns < interval->ns)
		return uncounted(CONTINUITY_STARVED);
	return counted(0, GAP_BY_SEQUENCE);
}

static bool numbers_agree(const struct gap_counter *counter, const struct frame_interval *interval)
{
	return fabs(periods_in(counter, interval) - interval->step) <
	       0.6 + 0.03 * (interval->step - 2);
}

/* The rate changed within the gap, if its numbers pass at a rate between the old and the next. */
static bool spans_rate_change(const struct gap_counter *counter,
			      const struct frame_interval *interval)
{
	double own = periods_in(counter, interval) / interval->step, next;

	if (counter->waiting < 2 || interval[1].step != 1 || !oddity(counter, &interval[1]))
		return false;
	next = periods_in(counter, &interval[1]);
	return own > 0.95 * fmin(next, 1) && own < 1.05 * fmax(next, 1);
}

static bool always_skips(const struct gap_counter *counter, uint32_t step)
{
	for (size_t i = 0; i < counter->count; i++)
		if (counter->intervals[i].step <= 1 || counter->intervals[i].step % step)
			return false;
	return true;
}

/* The numbers skip. They are believed as far as the time has room for them. */
static struct gap_count count_skip(struct gap_counter *counter,
				   const struct frame_interval *interval)
{
	double whole = round(periods_in(counter, interval));
	bool agree = numbers_agree(counter, interval);
	bool confirmed = counter->confirmed_skips == SKIPS_TO_TRUST;

	if (!confirmed)
		counter->confirmed_skips = agree ? counter->confirmed_skips + 1 : 0;
	if (agree || ((confirmed || counter->numbering == NUMBERING_FRAMES) && !interval->fed) ||
	    spans_rate_change(counter, interval) ||
	    (whole > interval->step && !interval->starved && !is_on_grid(counter, interval)))
		return counted(interval->step - 1, GAP_BY_SEQUENCE);
	if (whole == 1 && interval->fed && always_skips(counter, interval->step))
		return uncounted(CONTINUITY_ALWAYS_SKIPPING);
	return counted(whole - 1, GAP_BY_TIMESTAMP);
}

/* The numbers go on, or are stuck, and the driver had buffers. */
static struct gap_count count_silence(struct gap_counter *counter,
				      const struct frame_interval *interval)
{
	double whole = round(periods_in(counter, interval));
	/* A late interrupt makes one interval long, and the next short. */
	bool made_up = counter->waiting > 1 && oddity(counter, interval + 1) < 0;

	if (whole <= 1 || made_up)
		return counted(0, GAP_BY_SEQUENCE);
	if (!is_on_grid(counter, interval)) {
		counter->pauses = MIN(counter->pauses + 1, UINT16_MAX);
		counter->since_pause = 0;
	}
	/* One pause may be an accident. The more there were, the longer they count. */
	if (counter->since_pause / FRAMES_TO_OUTLIVE_A_PAUSE >= counter->pauses * counter->pauses &&
	    beat_is_firm(counter))
		return counted(whole - 1, GAP_BY_TIMESTAMP);
	return interval->ns >= gaps_stall_ns(counter) ? uncounted(CONTINUITY_STALLED)
						      : counted(0, GAP_BY_SEQUENCE);
}

static struct gap_count count_oldest(struct gap_counter *counter)
{
	const struct frame_interval *interval = gaps_waiting(counter);
	double periods = periods_in(counter, interval);

	if (interval->over_loss)
		return count_over_loss(counter, interval);
	if (!is_steady(counter) || interval->ns == TIME_UNKNOWN)
		return count_by_numbers(counter, interval);
	if (interval->step > 1)
		return count_skip(counter, interval);
	if (!interval->starved)
		return count_silence(counter, interval);
	if (!counter->period.proven)
		return uncounted(CONTINUITY_ALWAYS_STARVED);
	/* The rate has changed unseen. After a long gap, though, a device may start a new beat. */
	if (periods < STALL_PERIODS && counter->period.jitter <= CLEAN_JITTER &&
	    fabs(periods - round(periods)) > 0.4)
		return uncounted(CONTINUITY_STARVED);
	return counted(round(periods) - 1, GAP_BY_TIMESTAMP);
}

static bool needs_later_intervals(struct gap_counter *counter)
{
	const struct frame_interval *oldest = gaps_waiting(counter);

	if (!is_steady(counter) || oldest->ns == TIME_UNKNOWN)
		return false;
	if (oldest->step > 1)
		return counter->waiting < 2 && !numbers_agree(counter, oldest);
	return oddity(counter, oldest) > 0 && !beat_is_firm(counter);
}

bool gaps_count(struct gap_counter *counter, bool due, struct gap_count *count)
{
	due |= counter->waiting >= GAPS_MAX_WAITING;
	if (!update_period(counter, due) || (!due && needs_later_intervals(counter)))
		return false;
	counter->since_pause++;
	*count = count_oldest(counter);
	counter->waiting--;
	return true;
}
