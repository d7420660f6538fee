#include <math.h>

#include "analysis/condition.h"
#include "base/buffer.h"

const struct expression *condition_compile(struct arena *arena, const char *text,
					   struct error *error)
{
	const struct expression *condition = expression_compile(arena, text, error);

	if (!condition) {
		error_format_place(error, "'%s'%s", text,
				   strchr(text, '=') ? " (only < and > compare)" : "");
		return NULL;
	}
	if (condition->operand_count && strpbrk(text, "<>"))
		return condition;
	error_format(error, "'%s' does not compare a figure with < or >", text);
	return NULL;
}

static const struct named_figure *look_up(const char *name, const struct named_figure *old,
					  const struct named_figure *new, struct error *error)
{
	if (old && text_starts(text_of(name), "old."))
		return figure_named(old, name + strlen("old."), error);
	if (old && text_starts(text_of(name), "new."))
		return figure_named(new, name + strlen("new."), error);
	return figure_named(new, name, error);
}

enum outcome condition_judge(const struct expression *condition, const struct named_figure *old,
			     const struct named_figure *new, struct error *why)
{
	double *values = xcalloc(condition->operand_count, sizeof(*values)), result;
	struct buffer readings = { 0 };
	bool unknown = false;
	size_t found = 0;

	for (; found < condition->operand_count; found++) {
		const char *name = condition->operands[found].name;
		const struct named_figure *figure = look_up(name, old, new, why);

		if (!figure)
			break;
		values[found] = figure->value;
		unknown |= isnan(figure->value);
		buffer_printf(&readings, "%s%s is ", found ? ", " : "", name);
		if (isnan(figure->value))
			buffer_puts(&readings, "unknown");
		else
			buffer_printf(&readings, "%.10g", figure->value);
	}
	result = expression_evaluate(condition, values);
	if (found == condition->operand_count)
		error_format(why, "%s", buffer_string(&readings));
	buffer_free(&readings);
	free(values);
	if (found < condition->operand_count)
		return OUTCOME_MISNAMED;
	return unknown || isnan(result) ? OUTCOME_UNKNOWN : result ? OUTCOME_TRUE : OUTCOME_FALSE;
}
