#include <time.h>

#include "timeline/clock.h"

int64_t ticks_to_ns(uint64_t ticks, uint64_t rate_hz)
{
	uint64_t seconds = ticks / rate_hz;

	if (seconds >= TIME_LIMIT / NS_PER_S)
		return TIME_LIMIT;
	return seconds * NS_PER_S + ticks % rate_hz * NS_PER_S / rate_hz;
}

void clock_link(struct clock *clock, uint64_t reading_ns, int64_t time_ns)
{
	clock->offset_ns = time_ns - time_clamp(reading_ns);
	clock->linked = true;
}

int64_t monotonic_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}
