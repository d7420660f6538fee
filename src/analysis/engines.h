/* Tasks, summed up by engine. Start from { 0 }. */
#pragma once

#include "analysis/period.h"
#include "analysis/processes.h"
#include "analysis/report.h"

struct engines {
	struct engine_sums *sums;   /* by engine id */
	struct engine_sums *wholes; /* of those that are one device; each names its first part */
};

void engines_add(struct engines *engines, const struct task *task, struct process_identity process,
		 const struct period *period);
void engines_report(const struct engines *engines, const struct period *period,
		    struct report *report);
/* Zeroes the sums, but remembers which engines there are. */
void engines_restart(struct engines *engines);
void engines_free(struct engines *engines);
