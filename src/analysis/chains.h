/* Critical paths: chains of tasks, each held up by the one before. Start from { 0 }. */
#pragma once

#include "analysis/period.h"
#include "analysis/report.h"

struct chains {
	struct recent_task *recent; /* by task id, modulo their number */
	uint64_t *pending; /* ids of tasks that waited, and whose chains are not yet walked */
	struct path_sums *sums;
	uint64_t walked;
	uint64_t cut;
	uint64_t unlisted;
};

void chains_add(struct chains *chains, const struct task *task, const struct period *period);
void chains_report(struct chains *chains, const struct period *period, struct report *report);
void chains_restart(struct chains *chains);
void chains_free(struct chains *chains);
