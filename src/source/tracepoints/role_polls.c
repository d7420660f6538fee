#include <math.h>

#include "source/tracepoints/role_polls.h"

/* A timer fires up to two ticks late, and a tick may last 10 ms. */
#define LATENESS_NS (25 * NS_PER_MS)
#define LONGEST_PERIOD_NS (3600 * NS_PER_S)

static bool has_slept(const struct poll *poll, int64_t time_ns)
{
	return time_ns - poll->polled_ns > poll->period_ns + LATENESS_NS;
}

static void cover(struct poll *poll, const struct outlet *outlet, int64_t until_ns, double value,
		  const char *reason)
{
	if (until_ns <= poll->covered_ns)
		return;
	outlet_sample(outlet, until_ns,
		      (struct sample){ poll->series, poll->covered_ns, value, reason });
	poll->covered_ns = until_ns;
}

static void cover_silence(struct poll *poll, const struct outlet *outlet, int64_t until_ns)
{
	cover(poll, outlet, MIN(poll->lost_until_ns, until_ns), NAN, "its events were lost");
	cover(poll, outlet, until_ns, 0, NULL);
}

static int64_t window_of(struct poll *poll, int64_t time_ns, double stated_ns)
{
	int64_t gap_ns = time_ns - poll->polled_ns;
	bool regular = poll->polled && !has_slept(poll, time_ns);

	if (regular && gap_ns >= poll->period_ns)
		poll->usual_ns = gap_ns;
	/* Only a window in ns comes near the period. Others are in us, or in ticks of 256 ns. */
	if (stated_ns >= poll->period_ns / 2.0 && stated_ns <= LONGEST_PERIOD_NS)
		return llround(stated_ns);
	return regular ? gap_ns : MAX(poll->usual_ns, poll->period_ns);
}

void poll_take(struct poll *poll, const struct outlet *outlet, int64_t time_ns,
	       struct sample sample, double period_ns, double window_ns)
{
	int64_t begin_ns;

	poll->period_ns = llround(fmin(period_ns, LONGEST_PERIOD_NS));
	begin_ns = time_ns - window_of(poll, time_ns, window_ns);
	cover_silence(poll, outlet, begin_ns);
	/* What was taken for silence may have been the start of this window. */
	if (poll->covered_ns > poll->polled_ns && poll->covered_ns < time_ns)
		sample.value *= (double)(time_ns - begin_ns) / (time_ns - poll->covered_ns);
	sample.begin_ns = MIN(poll->covered_ns, time_ns);
	outlet_sample(outlet, time_ns, sample_capped(sample));
	poll->covered_ns = poll->polled_ns = MAX(poll->covered_ns, time_ns);
	poll->polled = true;
}

void poll_advance(struct poll *poll, const struct outlet *outlet, int64_t time_ns)
{
	if (has_slept(poll, time_ns))
		cover_silence(poll, outlet, time_ns);
}
