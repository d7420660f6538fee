/* What Tegra's rings and the tracepoints that replaced them have in common. */
#pragma once

#include "source/source.h"

#define TEGRA_RATE_NOTE                                                                            \
	"Tegra's ticks were taken to be 31.25 MHz, as on Xavier and Orin; --clock-rate gives "     \
	"another rate"

/* For ticks that come without their rate. */
static inline uint64_t tegra_tick_rate(const struct context *context)
{
	return context->clock_rate ? context->clock_rate : 31250000;
}

/* The built-in description "tegra" must be loaded. NULL if there are too many engines. */
const struct engine *tegra_engine(const struct catalog *catalog, const struct outlet *outlet,
				  uint64_t class);
/*
 * The clock for hardware times, given that `reading_ns` was logged at `time_ns`. It is the board's
 * counter if a snapshot has linked that and the reading fits. Otherwise a link is made from these
 * two times. With `share` every decoder may use it; without, only `user`, whose name must stay
 * valid.
 */
const struct clock *tegra_clock(const struct outlet *outlet, const char *user, bool share,
				uint64_t reading_ns, int64_t time_ns);
