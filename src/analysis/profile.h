/* Stack samples, summed up by function. Start from { 0 }. */
#pragma once

#include "analysis/report.h"

struct profile {
	struct function_sums *functions; /* by id */
	uint64_t samples;
};

void profile_add(struct profile *profile, const struct stack_sample *sample);
void profile_report(const struct profile *profile, struct report *report);
/* Also frees. */
void profile_restart(struct profile *profile);
