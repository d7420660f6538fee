/* Conditions that a report's figures must meet, in the one expression language. */
#pragma once

#include "analysis/figures.h"
#include "catalog/expression.h"

/* Refuses what could never fail, or is no condition. The result lives in the arena. */
const struct expression *budget_compile(struct arena *arena, const char *text, struct error *error);

/*
 * Returns -1, and says why, if the budget is exceeded or rests on an unknown figure. With `old`,
 * names may start with "old." or "new.".
 */
int budget_check(const struct expression *budget, const struct named_figure *old,
		 const struct named_figure *new, struct error *error);
