/* Clock drops, throttling and memory peaks near dropped or late frames. Start from { 0 }. */
#pragma once

#include "analysis/report.h"

struct coincidences {
	struct watch *watches; /* by series id */
	size_t episode_count;
	bool forgot;
};

void coincidences_add(struct coincidences *coincidences, const struct event *event);
/* The report's frame streams and paths must be filled in. */
void coincidences_report(const struct coincidences *coincidences, struct report *report);
void coincidences_restart(struct coincidences *coincidences);
void coincidences_free(struct coincidences *coincidences);
