/* Building, evaluating and binding expressions. */
#include <math.h>
#include <strings.h>

#include "catalog/expression.h"
#include "catalog/steps.h"

static double apply(enum operation operation, double a, double b, double c)
{
	double unknown = isnan(a) || isnan(b) ? NAN : 0;

	switch (operation) {
	case OP_NEGATE:
		return -a;
	case OP_OR:
		return islessgreater(a, 0) || islessgreater(b, 0) ? 1 : unknown;
	case OP_XOR:
		return unknown + ((a != 0) != (b != 0));
	case OP_AND:
		return a == 0 || b == 0 ? 0 : unknown + 1;
	case OP_LESS:
		return unknown + (a < b);
	case OP_GREATER:
		return unknown + (a > b);
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return b == 0 ? NAN : a / b;
	case OP_REMAINDER:
		return fmod(trunc(a), trunc(b));
	case OP_MIN:
		return a < b ? a : b;
	case OP_MAX:
		return a > b ? a : b;
	case OP_RATIO:
		return b == 0 ? 0 : a / b;
	case OP_CHOOSE:
		return c != 0 ? a : b;
	default:
		return NAN;
	}
}

double expression_evaluate_ratio(const struct expression *expression, const double *values,
				 double *divisor)
{
	double results[EXPRESSION_MAX_STEPS], result = NAN;

	*divisor = NAN;
	results[0] = NAN; /* what unused inputs point to */
	for (size_t i = 0; i < expression->step_count; i++) {
		const struct step *step = &expression->steps[i];

		if (step->operation == OP_CONSTANT)
			result = step->constant;
		else if (step->operation == OP_OPERAND)
			result = values[step->a];
		else if (step->operation == OP_REMAINDER && trunc(results[step->b]) == 0)
			return NAN; /* perf fails the whole expression */
		else
			result = apply(step->operation, results[step->a], results[step->b],
				       results[step->c]);
		results[i] = result;
		if ((step->operation == OP_DIVIDE || step->operation == OP_RATIO) &&
		    expression->steps[step->b].operation != OP_CONSTANT)
			*divisor = results[step->b];
	}
	return result;
}

double expression_evaluate(const struct expression *expression, const double *values)
{
	double divisor;

	return expression_evaluate_ratio(expression, values, &divisor);
}

enum shape { SHAPE_CONSTANT, SHAPE_LINEAR, SHAPE_OTHER };

static enum shape shape_of(enum operation operation, enum shape a, enum shape b, enum shape c)
{
	switch (operation) {
	case OP_NEGATE:
		return a;
	case OP_CHOOSE:
		return a == b && c == SHAPE_CONSTANT ? a : SHAPE_OTHER;
	case OP_ADD:
	case OP_SUBTRACT:
		return a == b ? a : SHAPE_OTHER;
	case OP_MULTIPLY:
		return MIN(a + b, SHAPE_OTHER);
	case OP_DIVIDE:
	case OP_RATIO:
		return b == SHAPE_CONSTANT ? a : SHAPE_OTHER;
	default:
		return a == SHAPE_CONSTANT && b == SHAPE_CONSTANT ? a : SHAPE_OTHER;
	}
}

bool expression_is_linear(const struct expression *expression)
{
	uint8_t shapes[EXPRESSION_MAX_STEPS] = { SHAPE_CONSTANT };

	for (size_t i = 0; i < expression->step_count; i++) {
		const struct step *step = &expression->steps[i];

		if (step->operation > OP_OPERAND)
			shapes[i] = shape_of(step->operation, shapes[step->a], shapes[step->b],
					     shapes[step->c]);
		else if (step->operation == OP_OPERAND &&
			 expression->operands[step->a].kind == OPERAND_NAME)
			shapes[i] = SHAPE_LINEAR;
	}
	return shapes[expression->step_count - 1] == SHAPE_LINEAR;
}

static bool is_constant(const struct builder *builder, int index)
{
	return builder->steps[index].operation == OP_CONSTANT;
}

int builder_step(struct builder *builder, struct step step)
{
	if (step.a < 0 || step.b < 0 || step.c < 0)
		return -1;
	if (arrlen(builder->steps) == EXPRESSION_MAX_STEPS)
		return error_set(builder->error, "longer than the limit of %d steps",
				 EXPRESSION_MAX_STEPS);
	if (step.operation > OP_OPERAND && step.operation != OP_CHOOSE &&
	    step.operation != OP_REMAINDER && is_constant(builder, step.a) &&
	    is_constant(builder, step.b))
		step = (struct step){ OP_CONSTANT,
				      .constant =
					      apply(step.operation, builder->steps[step.a].constant,
						    builder->steps[step.b].constant, 0) };
	arrput(builder->steps, step);
	return arrlen(builder->steps) - 1;
}

int builder_constant(struct builder *builder, double constant)
{
	return builder_step(builder, (struct step){ OP_CONSTANT, .constant = constant });
}

int builder_operand(struct builder *builder, enum operand_kind kind, const char *name)
{
	int index = 0;

	while (index < arrlen(builder->operands) &&
	       (builder->operands[index].kind != kind ||
		strcasecmp(builder->operands[index].name, name) != 0))
		index++;
	if (index == arrlen(builder->operands))
		arrput(builder->operands,
		       ((struct operand){ kind, arena_string(builder->arena, name) }));
	return builder_step(builder, (struct step){ OP_OPERAND, index });
}

const struct expression *builder_finish(struct builder *builder, int result, const char *text)
{
	struct arena *arena = builder->arena;
	struct expression *expression = NULL;

	if (result >= 0) {
		expression = arena_alloc(arena, sizeof(*expression));
		expression->text = arena_string(arena, text);
		expression->step_count = result + 1;
		expression->steps =
			arena_copy(arena, builder->steps, (result + 1) * sizeof(struct step));
		expression->operand_count = arrlenu(builder->operands);
		if (builder->operands)
			expression->operands =
				arena_copy(arena, builder->operands,
					   expression->operand_count * sizeof(struct operand));
	}
	arrfree(builder->steps);
	arrfree(builder->operands);
	return expression;
}

enum { BEING_BOUND = -2 };

struct binder {
	struct builder builder;
	operand_binder *bind;
	void *context;
	unsigned depth;
	/* Each expression is put in once, however often it is named. */
	struct {
		const struct expression *key;
		int value;
	} * results;
};

static int bind_step(struct binder *binder, const struct expression *expression, int index);

static int bind_whole(struct binder *binder, const struct expression *expression, const char *name)
{
	ptrdiff_t known = hmgeti(binder->results, expression);
	int result;

	if (known >= 0 && binder->results[known].value == BEING_BOUND)
		return error_set(binder->builder.error, "a cycle: '%s' depends on itself", name);
	if (known >= 0)
		return binder->results[known].value;
	hmput(binder->results, expression, BEING_BOUND);
	result = bind_step(binder, expression, expression->step_count - 1);
	hmput(binder->results, expression, result);
	return result;
}

static int bind_operand(struct binder *binder, const struct operand *operand)
{
	struct binding binding = { 0 };

	if (binder->bind(binder->context, operand, &binding, binder->builder.error) < 0)
		return -1;
	if (binding.expression)
		return bind_whole(binder, binding.expression, operand->name);
	if (binding.is_constant)
		return builder_constant(&binder->builder, binding.constant);
	return builder_operand(&binder->builder, operand->kind, operand->name);
}

static int bind_inputs(struct binder *binder, const struct expression *expression, struct step step)
{
	struct builder *builder = &binder->builder;

	if (step.operation == OP_CHOOSE) {
		step.c = bind_step(binder, expression, step.c);
		if (step.c < 0)
			return -1;
		if (is_constant(builder, step.c))
			return bind_step(binder, expression,
					 builder->steps[step.c].constant != 0 ? step.a : step.b);
	}
	step.a = bind_step(binder, expression, step.a);
	if (step.a < 0 || step.operation == OP_NEGATE)
		step.b = step.a;
	else
		step.b = bind_step(binder, expression, step.b);
	return builder_step(builder, step);
}

static int bind_step(struct binder *binder, const struct expression *expression, int index)
{
	const struct step *step = &expression->steps[index];
	int result;

	if (step->operation == OP_CONSTANT)
		return builder_constant(&binder->builder, step->constant);
	if (binder->depth == EXPRESSION_MAX_STEPS)
		return error_set(binder->builder.error, "longer than the limit of %d steps",
				 EXPRESSION_MAX_STEPS);
	binder->depth++;
	if (step->operation == OP_OPERAND)
		result = bind_operand(binder, &expression->operands[step->a]);
	else
		result = bind_inputs(binder, expression, *step);
	binder->depth--;
	return result;
}

const struct expression *expression_bind(struct arena *arena, const struct expression *expression,
					 operand_binder *binder, void *context, struct error *error)
{
	struct binder state = { { arena, error }, binder, context };
	int result = bind_whole(&state, expression, expression->text);

	hmfree(state.results);
	return builder_finish(&state.builder, result, expression->text);
}
