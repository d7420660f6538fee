#include "cli/budgets.h"

static int parse_budget(void *target, const char *argument, struct error *error)
{
	struct budgets *budgets = target;
	const struct expression *condition = condition_compile(&budgets->arena, argument, error);

	if (!condition)
		return -1;
	arrput(budgets->conditions, condition);
	return 0;
}

void budgets_init(struct budgets *budgets, struct invocation *invocation)
{
	const struct option_spec options[] = {
		{ "budget", 0, "CONDITION",
		  "exit with 3 unless it holds, as in 'dropped < 1'; repeatable", parse_budget,
		  budgets },
	};

	*budgets = (struct budgets){ 0 };
	invocation_add_deadline(invocation, &budgets->deadline_ns);
	invocation_add_options(invocation, options, ARRAY_SIZE(options));
}

void budgets_check(struct budgets *budgets, struct report *old, struct report *new)
{
	struct named_figure *old_figures, *new_figures;
	struct error why;

	if (!budgets->conditions)
		return;
	old_figures = old ? figures_of(old) : NULL;
	new_figures = figures_of(new);
	array_each(condition, budgets->conditions) {
		enum outcome outcome = condition_judge(*condition, old_figures, new_figures, &why);

		if (outcome != OUTCOME_TRUE)
			complain("the budget '%s' %s: %s", (*condition)->text,
				 outcome == OUTCOME_FALSE ? "is exceeded" : "cannot be checked",
				 why.text);
		budgets->exceeded |= outcome != OUTCOME_TRUE;
	}
	arrfree(old_figures);
	arrfree(new_figures);
}

int budgets_close(struct budgets *budgets, int status)
{
	arrfree(budgets->conditions);
	arena_free(&budgets->arena);
	return status == STATUS_DONE && budgets->exceeded ? STATUS_OVER_BUDGET : status;
}
