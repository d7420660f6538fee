/* The options of the commands that judge a report: --deadline and --budget. */
#pragma once

#include "analysis/condition.h"
#include "cli/command.h"

struct budgets {
	int64_t deadline_ns;
	const struct expression **conditions;
	bool exceeded;
	struct arena arena;
};

/* Before invocation_parse(). */
void budgets_init(struct budgets *budgets, struct invocation *invocation);
/* Complains of each budget that fails. `old` is NULL but for diff. */
void budgets_check(struct budgets *budgets, struct report *old, struct report *new);
/* Frees them, and turns STATUS_DONE into STATUS_OVER_BUDGET if one has failed. */
int budgets_close(struct budgets *budgets, int status);
