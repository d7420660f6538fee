#include <math.h>
#include <strings.h>

#include "dialect/board.h"
#include "dialect/board_bounds.h"
#include "dialect/dialect.h"

#define SECTION "bounds"

struct methods {
	struct bound_method *list;
};

static void release(void *section)
{
	struct methods *methods = section;

	array_each(method, methods->list) {
		arrfree(method->thresholds);
		arrfree(method->rules);
	}
	arrfree(methods->list);
}

const struct bound_method *catalog_bound_methods(const struct catalog *catalog)
{
	const struct methods *methods = catalog_find_section(catalog, SECTION);

	return methods ? methods->list : NULL;
}

static struct bound_threshold *find_threshold(const struct bound_method *method, const char *name)
{
	array_each(threshold, method->thresholds)
		if (strcasecmp(threshold->name, name) == 0)
			return threshold;
	return NULL;
}

double bound_threshold(const struct bound_method *method, const char *name)
{
	const struct bound_threshold *threshold = find_threshold(method, name);

	return threshold ? threshold->value : NAN;
}

static bool is_used(const struct bound_method *method, const char *threshold)
{
	array_each(rule, method->rules)
		for (size_t i = 0; i < rule->when->operand_count; i++)
			if (rule->when->operands[i].kind == OPERAND_LITERAL &&
			    strcasecmp(rule->when->operands[i].name + 1, threshold) == 0)
				return true;
	return strcmp(threshold, BOUND_THRESHOLD_BUSY) == 0;
}

static void read_thresholds(struct description *file, json_t *json, struct bound_method *method)
{
	const char *name;
	json_t *value;

	json_object_foreach(json, name, value) {
		struct bound_threshold *earlier = find_threshold(method, name);
		struct bound_threshold threshold = { arena_string(catalog_arena(file->catalog),
								  name),
						     member_real(file, json, name, NAN) };

		if (earlier) {
			*earlier = threshold;
		} else if (arrlen(method->thresholds) < BOUNDS_MAX_THRESHOLDS) {
			arrput(method->thresholds, threshold);
		} else {
			error_at(file, line_of_key(file, json, name),
				 "more than the limit of %d thresholds", BOUNDS_MAX_THRESHOLDS);
			return;
		}
	}
}

static void read_rule(struct description *file, json_t *json, struct bound_method *method)
{
	unsigned line = line_of_key(file, json, "when");
	const char *when = member_string(file, json, "when");
	struct bound_rule rule = {
		.step = member_copy(file, json, "step"),
		.bound = member_copy(file, json, "bound"),
		.when = when ? description_compile(file, line, "when", when) : NULL,
		.text = member_copy(file, json, "text"),
		.advice = member_copy(file, json, "advice"),
	};

	if (!rule.when || !rule.text)
		return;
	for (size_t i = 0; i < rule.when->operand_count; i++) {
		const struct operand *operand = &rule.when->operands[i];

		if (operand->kind == OPERAND_LITERAL && !find_threshold(method, operand->name + 1))
			error_at(file, line, "when: 'thresholds' has no '%s'", operand->name + 1);
		else if (operand->kind != OPERAND_LITERAL && operand->kind != OPERAND_NAME)
			error_at(file, line, "when: functions on names do not apply here");
	}
	arrput(method->rules, rule);
}

static void read_rules(struct description *file, json_t *rules, struct bound_method *method)
{
	json_t *json;
	size_t i;

	if (json_array_size(rules) > BOUNDS_MAX_RULES) {
		error_at(file, line_of(file, rules), "more than the limit of %d rules",
			 BOUNDS_MAX_RULES);
		return;
	}
	arrfree(method->rules);
	json_array_foreach(rules, i, json)
		if (expect_object(file, json, "when text", "step bound advice comment"))
			read_rule(file, json, method);
}

static struct bound_method *method_of(struct catalog *catalog, const char *source)
{
	struct methods *methods = catalog_section(catalog, SECTION, sizeof(*methods), release);

	array_each(method, methods->list)
		if (strcmp(method->source, source) == 0)
			return method;
	if (arrlen(methods->list) == BOUNDS_MAX_METHODS)
		return NULL;
	arrput(methods->list, (struct bound_method){ source });
	return &arrlast(methods->list);
}

static void read_method(struct description *file, json_t *json)
{
	const char *source = member_copy(file, json, "source"), *name;
	struct bound_method *method = source ? method_of(file->catalog, source) : NULL;
	json_t *thresholds = member_object(file, json, "thresholds"), *value;
	json_t *rules = member_array(file, json, "rules");

	if (source && !method)
		error_at(file, line_of(file, json), "more than the limit of %d sources have bounds",
			 BOUNDS_MAX_METHODS);
	if (!method)
		return;
	method->load = member_copy(file, json, "load") ?: method->load;
	method->caveat = member_copy(file, json, "caveat") ?: method->caveat;
	read_thresholds(file, thresholds, method);
	if (rules)
		read_rules(file, rules, method);
	json_object_foreach(thresholds, name, value)
		if (!is_used(method, name))
			warning_at(file, line_of_key(file, thresholds, name),
				   "no rule of '%s' uses the threshold '%s'", source, name);
}

void board_bounds_load(struct description *file, json_t *section)
{
	json_t *methods = member_array(file, file->json, SECTION), *json;
	struct error error;
	size_t i;

	/* A user's file changes the built-in rules, and may use their thresholds. */
	if (!file->builtin && dialect_load_board(file->catalog, NULL, SECTION, &error) < 0)
		error_at(file, 1, "%s", error.text);
	json_array_foreach(methods, i, json)
		if (expect_object(file, json, "source", "load caveat thresholds rules comment"))
			read_method(file, json);
}
