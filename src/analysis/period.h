/* The stretch of time that a report covers. */
#pragma once

#include "pipeline/filter.h"
#include "timeline/timeline.h"

struct period {
	struct filter filter; /* its edges cut tasks */
	int64_t restart_ns;   /* where the previous period ended */
	int64_t deadline_ns;  /* or 0 */
};

static inline int64_t period_begin(const struct period *period)
{
	return MAX(period->filter.from_ns, period->restart_ns);
}

static inline int64_t period_end(const struct period *period, const struct timeline *timeline)
{
	return MAX(period_begin(period), MIN(period->filter.to_ns, timeline->end_ns));
}

static inline int64_t period_length(const struct period *period, const struct timeline *timeline)
{
	return period_end(period, timeline) - period_begin(period);
}
