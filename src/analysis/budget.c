#include <math.h>

#include "analysis/budget.h"
#include "base/buffer.h"

const struct expression *budget_compile(struct arena *arena, const char *text, struct error *error)
{
	const struct expression *budget = expression_compile(arena, text, error);

	if (!budget)
		return NULL;
	if (budget->operand_count && strpbrk(text, "<>"))
		return budget;
	error_format(error, "'%s' compares no figure; write a condition such as 'dropped < 1'",
		     text);
	return NULL;
}

static int look_up(const char *operand, const struct named_figure *old,
		   const struct named_figure *new, double *value, struct error *error)
{
	struct text name = text_of(operand);
	const struct named_figure *figures = new, *figure;
	struct nearest nearest;
	const char *first_of_subject = NULL;

	if (old && text_take(&name, "old."))
		figures = old;
	else if (old)
		text_take(&name, "new.");
	figure = figure_named(figures, name.size ? name.data : "");
	if (figure) {
		*value = figure->value;
		return isnan(*value) ? error_set(error, "%s is unknown", operand) : 0;
	}
	nearest = (struct nearest){ name.data };
	array_each(other, figures) {
		nearest_offer(&nearest, other->name);
		if (!first_of_subject && text_starts(text_of(other->name), name.data))
			first_of_subject = other->name;
	}
	if (first_of_subject || nearest.best)
		return error_set(error, "there is no figure %s; did you mean %s?", operand,
				 first_of_subject ? first_of_subject : nearest.best);
	return error_set(error, "there is no figure %s", operand);
}

int budget_check(const struct expression *budget, const struct named_figure *old,
		 const struct named_figure *new, struct error *error)
{
	double *values = xcalloc(budget->operand_count, sizeof(*values)), holds;
	struct buffer readings = { 0 };
	int result = 0;

	for (size_t i = 0; i < budget->operand_count && result == 0; i++) {
		result = look_up(budget->operands[i].name, old, new, &values[i], error);
		buffer_printf(&readings, "%s%s is %.10g", i ? ", " : "", budget->operands[i].name,
			      values[i]);
	}
	holds = expression_evaluate(budget, values);
	if (result < 0)
		error_format_place(error, "the budget '%s' cannot be checked", budget->text);
	else if (isnan(holds) || !holds)
		result = error_set(error, "the budget '%s' %s: %s", budget->text,
				   isnan(holds) ? "has no value" : "is exceeded",
				   buffer_string(&readings));
	buffer_free(&readings);
	free(values);
	return result;
}
