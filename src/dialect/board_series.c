#include <math.h>
#include <stdio.h>

#include "catalog/engine_class.h"
#include "catalog/expression.h"
#include "dialect/board_series.h"
#include "dialect/pattern.h"

/* A driver's measuring window and its clock disagree a little, so a load may exceed 100. */
static const struct quantity {
	const char *name;
	const char *unit;
	double lowest, highest;
} quantities[] = {
	{ "load", "%", 0, 150 },
	{ "frequency", "Hz", 0, 1e11 },
	{ "frequency_limit", "Hz", 0, 1e11 },
	{ "capacity", "%", 0, 100 },
	{ "temperature", "C", -100, 300 },
	{ "power", "W", -1e5, 1e5 },
	{ "memory", "bytes", 0, INFINITY },
	{ "bandwidth", "bytes", 0, INFINITY },
	{ "throttle", NULL, 0, INFINITY },
	{ NULL, NULL, -INFINITY, INFINITY },
};

const struct named_list *member_lists(struct description *file, json_t *object, const char *key,
				      size_t limit)
{
	struct arena *arena = catalog_arena(file->catalog);
	json_t *members = member_object(file, object, key), *value;
	struct named_list *lists =
		arena_alloc(arena, (json_object_size(members) + 1) * sizeof(*lists));
	const char *name;
	size_t count = 0;

	if (json_object_size(members) > limit) {
		error_at(file, line_of(file, members),
			 "'%s' has more than the limit of %zu members", key, limit);
		return lists;
	}
	json_object_foreach(members, name, value) {
		const char **values = member_strings(file, members, name);

		if (values && *values)
			lists[count++] = (struct named_list){ arena_string(arena, name), values };
	}
	return lists;
}

const char *member_engine_class(struct description *file, json_t *object, const char *fallback)
{
	const char *class = member_copy(file, object, "engine_class");

	if (!class)
		return fallback;
	description_knows(file, line_of_key(file, object, "engine_class"), "engine class", class,
			  ENGINE_CLASSES);
	return class;
}

const struct expression *member_formula(struct description *file, json_t *object, const char *key)
{
	json_t *value = json_object_get(object, key);
	const char *formula;

	if (json_is_number(value))
		formula =
			arena_printf(catalog_arena(file->catalog), "%f", json_number_value(value));
	else
		formula = member_copy(file, object, key);
	if (!formula)
		return NULL;
	return description_compile(file, line_of_key(file, object, key), key, formula);
}

static void read_quantity(struct description *file, json_t *json, struct series_rule *rule)
{
	const struct quantity *quantity = quantities;
	json_t *range = member_array(file, json, "range");

	rule->quantity = member_copy(file, json, "quantity");
	rule->unit = member_copy(file, json, "unit");
	while (quantity->name && !same_string(quantity->name, rule->quantity))
		quantity++;
	if (quantity->unit && rule->unit && strcmp(rule->unit, quantity->unit) != 0)
		error_at(file, line_of_key(file, json, "unit"),
			 "a %s is given in %s: convert it in 'value'", quantity->name,
			 quantity->unit);
	rule->unit = rule->unit ? rule->unit : quantity->unit;
	rule->lowest = quantity->lowest;
	rule->highest = quantity->highest;
	rule->capped = same_string(rule->quantity, "load") && !range;
	if (range && (json_unpack(range, "[FF!]", &rule->lowest, &rule->highest) < 0 ||
		      rule->lowest > rule->highest))
		error_at(file, line_of(file, range), "'range' must be [lowest, highest]");
}

static const struct placeholder *read_placeholders(struct description *file, json_t *array)
{
	struct placeholder *list = arena_alloc(catalog_arena(file->catalog),
					       (json_array_size(array) + 1) * sizeof(*list));
	json_t *json;
	size_t i, count = 0;

	json_array_foreach(array, i, json)
		if (expect_object(file, json, "if is reason", ""))
			list[count++] = (struct placeholder){
				member_copy(file, json, "if"),
				member_real(file, json, "is", 0),
				member_copy(file, json, "reason"),
			};
	return list;
}

void series_rule_read(struct description *file, json_t *json, struct series_rule *rule)
{
	static const char *every_engine[] = { "*", NULL };
	json_t *aggregate = json_object_get(json, "aggregate");

	read_quantity(file, json, rule);
	rule->name = member_copy(file, json, "name");
	rule->engines = member_strings(file, json, "engine");
	rule->engine_class = member_engine_class(file, json, NULL);
	rule->aliases = member_lists(file, json, "aliases", 64);
	rule->labels = member_lists(file, json, "labels", SERIES_RULE_MAX_LABELS);
	rule->is_amount = member_choice(file, json, "kind", "level amount", 0) == 1;
	rule->value = json_object_get(json, "value")
			      ? member_formula(file, json, "value")
			      : description_compile(file, line_of(file, json), "value", "value");
	rule->placeholders = read_placeholders(file, member_array(file, json, "unknown"));
	rule->peak = member_formula(file, json, "peak");
	if (json_is_boolean(aggregate))
		rule->aggregates = json_is_true(aggregate) ? every_engine : NULL;
	else
		rule->aggregates = member_strings(file, json, "aggregate");
	rule->method = member_copy(file, json, "method");
	rule->description = member_copy(file, json, "description");
	rule->title = member_copy(file, json, "title");
	if (!rule->name && !(rule->engines && *rule->engines && rule->quantity))
		error_at(file, line_of(file, json),
			 "a figure needs 'name', or 'engine' and 'quantity'");
}

void check_field(struct description *file, json_t *object, const char *key, const char *field,
		 const char *known)
{
	if (field && word_index(known, field) < 0)
		error_at(file, line_of_key(file, object, key),
			 "'%s' uses '%s', but the fields here are: %s", key, field, known);
}

void check_pattern(struct description *file, json_t *object, const char *key, const char *pattern,
		   const char *known)
{
	struct text rest = text_of(empty_if_null(pattern)), before, name, type;
	char field[FIELD_MAX_SIZE];

	if (rest.size > PATTERN_MAX_SIZE) {
		error_at(file, line_of_key(file, object, key),
			 "'%s' is longer than the limit of %d bytes", key, PATTERN_MAX_SIZE);
		return;
	}
	while (pattern_take_field(&rest, &before, &name, &type)) {
		check_field(file, object, key, text_copy(name, field, sizeof(field)), known);
		if (type.size &&
		    word_index("word grouped upper", text_copy(type, field, sizeof(field))) < 0)
			error_at(file, line_of_key(file, object, key),
				 "':%s' is none of :word, :grouped and :upper", field);
	}
}

void check_formula(struct description *file, json_t *object, const char *key,
		   const struct expression *formula, const char *known)
{
	for (size_t i = 0; formula && i < formula->operand_count; i++)
		check_field(file, object, key, formula->operands[i].name, known);
	if (formula && formula->operand_count > FIELDS_MAX)
		error_at(file, line_of_key(file, object, key),
			 "'%s' uses more than the limit of %d fields", key, FIELDS_MAX);
}

void series_rule_check(struct description *file, json_t *json, const struct series_rule *rule,
		       const char *known)
{
	check_pattern(file, json, "name", rule->name, known);
	for (const char **engine = rule->engines; engine && *engine; engine++)
		check_pattern(file, json, "engine", *engine, known);
	for (const struct named_list *label = rule->labels; label->name; label++)
		check_pattern(file, json, "labels", label->values[0], known);
	check_formula(file, json, "value", rule->value, known);
	check_formula(file, json, "peak", rule->peak, known);
}
