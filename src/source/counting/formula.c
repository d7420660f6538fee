#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "catalog/steps.h"
#include "source/counting/formula.h"

#define MAX_SIZE (256 * KIB)

/* Operators bind tighter as their rank rises. Functions and values have none. */
enum { RANK_SUM = 6, RANK_TIGHTEST = 9 };

static const struct {
	const char *symbol;
	int rank;
} operations[] = {
	[OP_CHOOSE] = { " if ", 1 },	[OP_OR] = { " | ", 2 },
	[OP_XOR] = { " ^ ", 3 },	[OP_AND] = { " & ", 4 },
	[OP_LESS] = { " < ", 5 },	[OP_GREATER] = { " > ", 5 },
	[OP_ADD] = { " + ", RANK_SUM }, [OP_SUBTRACT] = { " - ", RANK_SUM },
	[OP_MULTIPLY] = { " * ", 7 },	[OP_DIVIDE] = { " / ", 7 },
	[OP_REMAINDER] = { " % ", 7 },	[OP_NEGATE] = { "-", 8 },
	[OP_MIN] = { "min(" },		[OP_MAX] = { "max(" },
	[OP_RATIO] = { "d_ratio(" },
};

struct printer {
	struct buffer *out;
	const struct expression *expression;
	const struct counts_input *inputs;
	const char *missing; /* an operand that nothing counts */
};

/* The language has no '+' in exponents. */
static void put_constant(struct buffer *out, double value)
{
	char text[32] = "NaN";

	if (isfinite(value))
		snprintf(text, sizeof(text), value < 0 ? "(%.17g)" : "%.17g", value);
	for (const char *c = text; *c; c++)
		if (*c != '+')
			buffer_putc(out, *c);
}

static void put_operand(struct printer *printer, size_t operand, int least_rank)
{
	size_t count = 0, written = 0;
	bool enclosed;

	array_each(input, printer->inputs)
		count += input->operand == operand;
	if (!count) {
		const char *name = printer->expression->operands[operand].name;

		if (strcasecmp(name, "duration_time") != 0)
			printer->missing = name;
		buffer_puts(printer->out, "duration_time");
	}
	enclosed = count > 1 && least_rank > RANK_SUM;
	buffer_fill(printer->out, '(', enclosed);
	array_each(input, printer->inputs)
		if (input->operand == operand)
			buffer_printf(printer->out, "%sc%zu", written++ ? " + " : "",
				      input->counter);
	buffer_fill(printer->out, ')', enclosed);
}

/* In parentheses if it binds less tightly than `least_rank`. */
static void put_step(struct printer *printer, int index, int least_rank)
{
	const struct step *step = &printer->expression->steps[index];
	const char *symbol = operations[step->operation].symbol;
	int rank = operations[step->operation].rank;
	bool enclosed = rank && rank < least_rank;
	struct buffer *out = printer->out;

	if (out->size > MAX_SIZE)
		return;
	buffer_fill(out, '(', enclosed);
	if (step->operation == OP_CONSTANT) {
		put_constant(out, step->constant);
	} else if (step->operation == OP_OPERAND) {
		put_operand(printer, step->a, least_rank);
	} else if (step->operation == OP_NEGATE) {
		buffer_puts(out, symbol);
		put_step(printer, step->a, RANK_TIGHTEST);
	} else if (step->operation == OP_CHOOSE) {
		put_step(printer, step->a, rank + 1);
		buffer_puts(out, symbol);
		put_step(printer, step->c, rank + 1);
		buffer_puts(out, " else ");
		put_step(printer, step->b, rank);
	} else if (rank) {
		put_step(printer, step->a, rank);
		buffer_puts(out, symbol);
		put_step(printer, step->b, rank + 1);
	} else {
		buffer_puts(out, symbol);
		put_step(printer, step->a, operations[OP_OR].rank);
		buffer_puts(out, ", ");
		put_step(printer, step->b, operations[OP_OR].rank);
		buffer_putc(out, ')');
	}
	buffer_fill(out, ')', enclosed);
}

int formula_write(struct buffer *out, const struct expression *expression,
		  const struct counts_input *inputs, struct error *error)
{
	struct printer printer = { out, expression, inputs };

	if (expression)
		put_step(&printer, (int)expression->step_count - 1, 0);
	else
		put_operand(&printer, 0, 0);
	if (printer.missing)
		return error_set(error, "%s is not known when the whole system is measured",
				 printer.missing);
	if (out->size > MAX_SIZE)
		return error_set(error, "its formula is longer than the limit of %zu KiB",
				 MAX_SIZE / KIB);
	return 0;
}
