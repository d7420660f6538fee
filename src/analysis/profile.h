/* Stack samples, summed up for each event by function, object and thread. Start from { 0 }. */
#pragma once

#include "analysis/report.h"

struct profile {
	struct event_sums *events;
	uint64_t left_out;  /* samples of events past the limit */
	const char *source; /* of those */
};

void profile_add(struct profile *profile, const struct event *sample);
void profile_report(const struct profile *profile, struct report *report);
/* Also frees. */
void profile_restart(struct profile *profile);
