/* Critical paths: sequences of tasks, each held up by the one before. Start from { 0 }. */
#pragma once

#include "analysis/period.h"
#include "analysis/report.h"

struct critical_paths {
	struct recent_task *recent; /* by task id, modulo their number */
	uint64_t *pending; /* ids of tasks that waited, and whose paths are not yet walked */
	struct path_sums *sums;
	uint64_t walked;
	uint64_t cut;
	uint64_t unlisted;
};

void critical_paths_add(struct critical_paths *paths, const struct task *task,
			const struct period *period);
void critical_paths_report(struct critical_paths *paths, const struct period *period,
			   struct report *report);
void critical_paths_restart(struct critical_paths *paths);
void critical_paths_free(struct critical_paths *paths);
