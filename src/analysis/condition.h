/* Budgets and triggers: comparisons of a report's figures, in the one expression language. */
#pragma once

#include "analysis/figures.h"
#include "catalog/expression.h"

enum outcome {
	OUTCOME_TRUE,
	OUTCOME_FALSE,
	OUTCOME_UNKNOWN,  /* a figure is, whatever the rest of the condition says */
	OUTCOME_MISNAMED, /* the report has no such figure, or none in a number's unit */
};

/* Numbers may have units: "5ms". Refuses an expression that compares no figure. The result lives in
 * the arena. */
const struct expression *condition_compile(struct arena *arena, const char *text,
					   struct error *error);

/*
 * `why` gets the figures' values, or what is wrong with one. With `old`, which may be NULL, names
 * may start with "old." or "new.".
 */
enum outcome condition_judge(const struct expression *condition, const struct named_figure *old,
			     const struct named_figure *new, struct error *why);
