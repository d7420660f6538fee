/*
 * perf's metric language, compiled once. What its names mean is up to the caller, who gives a value
 * for each operand. NAN stands for unknown.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "catalog/operand.h"

enum { EXPRESSION_MAX_STEPS = 4096, EXPRESSION_MAX_NESTING = 64 };

struct expression {
	const char *text;
	const struct operand *operands; /* each once */
	size_t operand_count;
	const struct step *steps;
	size_t step_count;
};

/* The result lives in the arena. */
const struct expression *expression_compile(struct arena *arena, const char *text,
					    struct error *error);
/* `values` has one for each operand. Does not allocate. */
double expression_evaluate(const struct expression *expression, const double *values);
/* Also gives what it last divides by, other than a constant; NAN if there is nothing. */
double expression_evaluate_ratio(const struct expression *expression, const double *values,
				 double *divisor);
/* Whether it only adds up multiples of counts, so that its values over periods add up too. */
bool expression_is_linear(const struct expression *expression);

/* What an operand stands for. Left zeroed, it stays an operand. */
struct binding {
	bool is_constant;
	double constant;
	const struct expression *expression; /* takes its place, and is bound in turn */
};

typedef int operand_binder(void *context, const struct operand *operand, struct binding *binding,
			   struct error *error);

/*
 * A copy with constants and other expressions put in. A branch that a constant condition rules out
 * is dropped, and the binder is not asked about its operands. A cycle is an error.
 */
const struct expression *expression_bind(struct arena *arena, const struct expression *expression,
					 operand_binder *binder, void *context,
					 struct error *error);
