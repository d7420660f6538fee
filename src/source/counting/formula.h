/* Writes a bound expression as text again, with counters' numbers in place of its operands. */
#pragma once

#include "base/buffer.h"
#include "catalog/expression.h"

/* An operand of an expression stands for the sum of the counters that name it. */
struct counts_input {
	size_t operand;
	size_t counter;
};

/* The arguments are those of counts_add_series(). */
int formula_write(struct buffer *out, const struct expression *expression,
		  const struct counts_input *inputs, struct error *error);
