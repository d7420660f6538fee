/*
 * Times in events are nanoseconds since the start of their timeline. A clock converts readings of
 * one of the board's clocks into such times.
 */
#pragma once

#include "base/util.h"

#define TIME_UNKNOWN INT64_MIN
/* Readings are held below this, 146 years, so that differences cannot overflow. */
#define TIME_LIMIT ((INT64_C(1) << 62) - 1)

#define CLOCK_NAME_MONO "mono" /* CLOCK_MONOTONIC, which every live packet carries */
#define CLOCK_NAME_BOOT "boot"
#define CLOCK_NAME_REAL "realtime"
#define CLOCK_NAME_COUNTER "counter" /* the Arm generic timer, which Tegra calls the TSC */

struct clock {
	const char *name;
	uint32_t guest; /* the input whose own it is, from 1; 0 if it is the host's */
	int64_t offset_ns;
	bool linked; /* false until something has tied it to the timeline */
};

static inline int64_t time_clamp(uint64_t ns)
{
	return (int64_t)MIN(ns, (uint64_t)TIME_LIMIT);
}

/* Holds a time, or an offset between clocks, low enough to be added to any reading. */
static inline int64_t time_offset(int64_t ns)
{
	return MAX(-TIME_LIMIT / 2, MIN(ns, TIME_LIMIT / 2));
}

/* `rate_hz` is between 1 and 10^10. */
int64_t ticks_to_ns(uint64_t ticks, uint64_t rate_hz);

static inline int64_t clock_time(const struct clock *clock, uint64_t reading_ns)
{
	return time_offset(time_clamp(reading_ns) + clock->offset_ns);
}

/* States that the clock read `reading_ns` at `time_ns`. */
void clock_link(struct clock *clock, uint64_t reading_ns, int64_t time_ns);

/* `to` - `from`, or TIME_UNKNOWN if either is unknown or they are out of order. */
static inline int64_t time_between(int64_t from, int64_t to)
{
	return from == TIME_UNKNOWN || to < from ? TIME_UNKNOWN : to - from;
}

int64_t monotonic_now(void);
