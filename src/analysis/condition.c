#include <ctype.h>
#include <math.h>

#include "analysis/condition.h"
#include "base/buffer.h"
#include "base/units.h"

static bool is_name_character(char c)
{
	return isalnum((uint8_t)c) || (c && strchr("_.:@?\\", c));
}

/* Takes the unit after a number. A '%' before an operand is the remainder. */
static struct text take_unit(const char **at)
{
	const char *start = *at + strspn(*at, " "), *end = start;
	struct unit unit;

	if (*start == '%') {
		end = start + 1 + strspn(start + 1, " ");
		if (is_name_character(*end) || *end == '(')
			return text_of("");
		*at = start + 1;
		return text_of("percent");
	}
	while (is_name_character(*end) || (uint8_t)*end > 0x7f)
		end++;
	if (text_starts(text_of(end), "/s") && !is_name_character(end[2]))
		end += 2;
	if (end == start || !parse_unit(text_between(start, end), &unit))
		return text_of("");
	*at = end;
	return text_between(start, end);
}

/*
 * What "5 ms" is worth depends on the figure beside it, so it is spelled as a name, "5ms", and gets
 * its value when the figures do. In a name, '@' stands for '/'.
 */
static void spell_quantities(struct buffer *out, const char *at)
{
	while (*at) {
		const char *word = at;
		struct text number, unit;
		double value;

		if (!is_name_character(*at)) {
			buffer_putc(out, *at++);
			continue;
		}
		number = text_of(at);
		if (text_take_real(&number, &value))
			at = number.data;
		buffer_put_text(out, text_between(word, at));
		unit = at > word ? take_unit(&at) : text_of("");
		if (text_take(&unit, "\u00b5"))
			buffer_putc(out, 'u');
		for (size_t i = 0; i < unit.size; i++)
			buffer_putc(out, unit.data[i] == '/' ? '@' : unit.data[i]);
		while (is_name_character(*at))
			buffer_putc(out, *at++);
	}
}

static const struct expression *compile(struct arena *arena, const char *text, struct error *error)
{
	const struct expression *compiled;
	struct expression *condition;
	struct buffer spelled = { 0 };

	spell_quantities(&spelled, text);
	compiled = expression_compile(arena, buffer_string(&spelled), error);
	buffer_free(&spelled);
	if (!compiled)
		return NULL;
	condition = arena_alloc(arena, sizeof(*condition));
	*condition = *compiled;
	condition->text = arena_string(arena, text);
	return condition;
}

const struct expression *condition_compile(struct arena *arena, const char *text,
					   struct error *error)
{
	const struct expression *condition = compile(arena, text, error);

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

struct judging {
	const struct expression *condition;
	const struct named_figure *old;
	const struct named_figure *new;
};

/* The figures that a name is one of. Takes off the prefix that says so. */
static const struct named_figure *side_of(const struct judging *judging, const char **name)
{
	struct text rest = text_of(*name);
	bool is_old = judging->old && text_take(&rest, "old.");

	if (judging->old && !is_old)
		text_take(&rest, "new.");
	*name = rest.data;
	return is_old ? judging->old : judging->new;
}

static const struct named_figure *look_up(const struct judging *judging, const char *name)
{
	const struct named_figure *figures = side_of(judging, &name);

	return figure_named(figures, name);
}

static int refuse_name(const struct judging *judging, const char *name, struct error *why)
{
	const struct named_figure *figures = side_of(judging, &name);

	return figure_unknown(figures, name, why);
}

static bool parse_quantity(const char *name, double *value, struct unit *unit)
{
	struct text rest = text_of(name);

	return text_take_real(&rest, value) && parse_unit(rest, unit);
}

/* A counter's bare name has the unit of its rate or its mean. */
static const char *unit_of(const struct named_figure *figure, const struct named_figure *figures)
{
	if (*figure->what)
		return figure->unit;
	array_each(other, figures) {
		struct text labels = text_of(empty_if_null(other->subject));

		if (text_take(&labels, figure->subject) && (!labels.size || *labels.data == ':') &&
		    (same_string(other->what, "rate") || same_string(other->what, "mean")))
			return other->unit;
	}
	return NULL;
}

/* What is counted, such as "cycles", is a plain number. */
static struct unit parse_figures_unit(const char *name)
{
	struct unit unit = { "", 1, text_ends(text_of(empty_if_null(name)), "/s") };

	parse_unit(text_of(empty_if_null(name)), &unit);
	return unit;
}

/* Gives a quantity in the unit of the first figure of its kind. */
static int convert(const struct judging *judging, const char *name, struct unit unit, double *value,
		   struct error *why)
{
	const struct expression *condition = judging->condition;
	bool is_plain = !*unit.base && !unit.per_second;
	const char *other = NULL, *unit_name = NULL;

	for (size_t i = 0; i < condition->operand_count; i++) {
		const struct named_figure *figure = look_up(judging, condition->operands[i].name);
		struct unit own;

		if (!figure)
			continue;
		other = condition->operands[i].name;
		unit_name = unit_of(figure, judging->new);
		own = parse_figures_unit(unit_name);
		if (is_plain ||
		    (same_string(own.base, unit.base) && own.per_second == unit.per_second)) {
			/* A whole factor stays exact, so that 5ms is neither more nor less than
			 * 5e6. */
			double factor = is_plain ? unit.scale : unit.scale / own.scale;

			*value = factor >= 1 ? *value * round(factor) : *value / round(1 / factor);
			return 0;
		}
	}
	if (!other)
		return error_set(why, "there is no figure to compare %s with", name);
	return error_set(why, "%s is %s%s, and cannot be compared with %s", other,
			 unit_name ? "in " : "a plain number", empty_if_null(unit_name), name);
}

/* Figures first, so that a misspelt one is not blamed on a unit. A rail may be called "5V". */
static int read_operands(const struct judging *judging, double *values, struct buffer *readings,
			 struct error *why)
{
	const struct expression *condition = judging->condition;
	struct unit unit;

	for (size_t i = 0; i < condition->operand_count; i++) {
		const char *name = condition->operands[i].name;
		const struct named_figure *figure = look_up(judging, name);

		if (!figure && !parse_quantity(name, &values[i], &unit))
			return refuse_name(judging, name, why);
		if (!figure)
			continue;
		values[i] = figure->value;
		buffer_printf(readings, "%s%s is ", readings->size ? ", " : "", name);
		if (isnan(figure->value))
			buffer_puts(readings, "unknown");
		else
			buffer_printf(readings, "%.10g", figure->value);
	}
	for (size_t i = 0; i < condition->operand_count; i++) {
		const char *name = condition->operands[i].name;

		if (!look_up(judging, name) && parse_quantity(name, &values[i], &unit) &&
		    convert(judging, name, unit, &values[i], why) < 0)
			return -1;
	}
	return 0;
}

static enum outcome outcome_of(const struct expression *condition, const double *values)
{
	double result = expression_evaluate(condition, values);

	for (size_t i = 0; i < condition->operand_count; i++)
		if (isnan(values[i]))
			return OUTCOME_UNKNOWN;
	return isnan(result) ? OUTCOME_UNKNOWN : result ? OUTCOME_TRUE : OUTCOME_FALSE;
}

enum outcome condition_judge(const struct expression *condition, const struct named_figure *old,
			     const struct named_figure *new, struct error *why)
{
	double *values = xcalloc(condition->operand_count, sizeof(*values));
	enum outcome outcome = OUTCOME_MISNAMED;
	struct buffer readings = { 0 };

	if (read_operands(&(struct judging){ condition, old, new }, values, &readings, why) == 0) {
		outcome = outcome_of(condition, values);
		error_format(why, "%s", buffer_string(&readings));
	}
	buffer_free(&readings);
	free(values);
	return outcome;
}
