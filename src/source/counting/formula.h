/* Writes a bound expression as text again, with counters' numbers in place of its operands. */
#pragma once

#include "source/counting/layout.h"

/* The arguments are those of counts_add_series(). */
int formula_write(struct buffer *out, const struct expression *expression,
		  const struct counts_input *inputs, struct error *error);
