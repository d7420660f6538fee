#include <ctype.h>
#include <math.h>

#include "catalog/expression.h"
#include "source/series_rule.h"

void series_rule_engine(const struct series_rule *rule, const struct fields *fields,
			struct buffer *out)
{
	out->size = 0;
	for (const char **engine = rule->engines; engine && *engine; engine++) {
		if (pattern_expand(*engine, fields, out))
			break;
		out->size = 0;
	}
	for (const struct named_list *alias = rule->aliases; alias->name; alias++) {
		if (globs_match(alias->values, buffer_text(out))) {
			out->size = 0;
			buffer_puts(out, alias->name);
			break;
		}
	}
}

void series_rule_name(const struct series_rule *rule, const struct fields *fields,
		      struct buffer *out)
{
	if (rule->name) {
		pattern_expand(rule->name, fields, out);
	} else {
		series_rule_engine(rule, fields, out);
		for (size_t i = 0; i < out->size; i++)
			out->data[i] = tolower((uint8_t)out->data[i]);
		buffer_printf(out, ".%s", rule->quantity);
	}
	/* A name must be fit to be given to -e. */
	for (size_t i = 0; i < out->size; i++)
		if (strchr(" ,/{}[]", out->data[i]))
			out->data[i] = '_';
}

static void put_fields(const char *pattern, const struct fields *fields, struct buffer *out)
{
	struct text rest = text_of(empty_if_null(pattern)), before, name, type;

	while (pattern_take_field(&rest, &before, &name, &type)) {
		buffer_put_text(out, text_until_nul(fields_get(fields, name)));
		buffer_putc(out, '\n');
	}
}

void series_rule_key(const struct series_rule *rule, const struct fields *fields,
		     struct buffer *out)
{
	out->size = 0;
	put_fields(rule->name, fields, out);
	for (const char **engine = rule->engines; engine && *engine; engine++)
		put_fields(*engine, fields, out);
	for (const struct named_list *label = rule->labels; label->name; label++)
		put_fields(label->values[0], fields, out);
}

const struct series *series_rule_apply(const struct series_rule *rule, const struct fields *fields,
				       const struct outlet *outlet, struct series template)
{
	double peak = rule->peak ? fields_evaluate(fields, rule->peak) : 0;
	struct label *next = template.labels + (template.labels[0].key ? 1 : 0);
	struct buffer text = { 0 };

	series_rule_name(rule, fields, &text);
	template.name = outlet_intern(outlet, buffer_text(&text));
	series_rule_engine(rule, fields, &text);
	template.engine = text.size ? outlet_intern(outlet, buffer_text(&text)) : NULL;
	template.aggregate |= globs_match(rule->aggregates, buffer_text(&text));
	for (const struct named_list *label = rule->labels; label->name; label++)
		if (pattern_expand(label->values[0], fields, &text))
			*next++ = (struct label){ label->name,
						  outlet_intern(outlet, buffer_text(&text)) };
	buffer_free(&text);
	template.kind = rule->is_amount ? SERIES_AMOUNT : SERIES_LEVEL;
	template.engine_class = rule->engine_class;
	template.quantity = rule->quantity;
	template.unit = rule->unit;
	template.method = rule->method ? rule->method : template.method;
	template.description = rule->description;
	template.peak = isfinite(peak) && peak > 0 ? peak : 0;
	template.hints.title = rule->title;
	return outlet_series(outlet, template);
}

const char *series_rule_placeholder(const struct series_rule *rule, const struct fields *fields)
{
	for (const struct placeholder *each = rule->placeholders; each->field; each++)
		if (field_number(fields_get(fields, text_of(each->field))) == each->value)
			return each->reason;
	return NULL;
}

static double grouped_number(struct text text)
{
	double number = 0;

	for (size_t i = 0; i < text.size; i++) {
		if (is_digit(text.data[i]))
			number = number * 10 + (text.data[i] - '0');
		else if (text.data[i] != ',' || !i || (text.size - i) % 4)
			return NAN;
	}
	return text.size ? number : NAN;
}

double field_number(struct text text)
{
	struct text rest = text = text_trim(text);
	double number;

	if (text_take_real(&rest, &number) && (!rest.size || text_is(text_trim(rest), "%")))
		return number;
	if (text_is(text, "Y") || text_is(text, "active") || text_is(text, "suspending") ||
	    text_is(text, "resuming"))
		return 1;
	if (text_is(text, "N") || text_is(text, "suspended"))
		return 0;
	return grouped_number(text);
}

double fields_evaluate(const struct fields *fields, const struct expression *formula)
{
	double values[FIELDS_MAX];

	for (size_t i = 0; i < formula->operand_count; i++)
		values[i] = field_number(fields_get(fields, text_of(formula->operands[i].name)));
	return expression_evaluate(formula, values);
}
