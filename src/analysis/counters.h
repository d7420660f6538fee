/* Samples, summed up by series. Start from { 0 }. */
#pragma once

#include "analysis/period.h"
#include "analysis/report.h"

struct counters {
	struct counter_sums *sums;  /* by series id */
	struct counter_sums *ended; /* of transient series whose id has gone to another */
	uint64_t unlisted;
};

void counters_add(struct counters *counters, const struct event *event,
		  const struct period *period);
void counters_report(const struct counters *counters, const struct period *period,
		     struct report *report);
/* Zeroes the sums, but keeps what outlasts a period: held levels, and why a counter is unknown. */
void counters_restart(struct counters *counters);
void counters_free(struct counters *counters);
