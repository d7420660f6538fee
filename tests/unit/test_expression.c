#include <math.h>

#include "base/buffer.h"
#include "catalog/metric.h"
#include "unit.h"

/* Operands keep the compiler from folding: x is 6, y is 4, z is 0, and all else is unknown. */
static double evaluate(const struct expression *expression)
{
	double values[16];

	for (size_t i = 0; i < expression->operand_count; i++) {
		const char *name = expression->operands[i].name;

		values[i] = !strcmp(name, "x")	 ? 6
			    : !strcmp(name, "y") ? 4
			    : !strcmp(name, "z") ? 0
						 : NAN;
	}
	return expression_evaluate(expression, values);
}

static void values_follow_perf(void **state)
{
	static const struct {
		const char *text;
		double value;
	} cases[] = {
		{ "1 + x * y", 25 },
		{ "x - y - 1", 1 },
		{ "48 / x / y", 2 },
		{ "-x * -y", 24 },
		{ "x - -y", 10 },
		{ "--x", 6 },
		{ "x-y", 2 },
		{ "1e3 + .5 + 2. + 25e-2", 1002.75 },
		{ "x % y", 2 },
		{ "7.9 % 2.9", 1 },
		{ "-7 % y", -3 },
		{ "x % 0.5", NAN },
		{ "min(x % z, 1)", NAN },
		{ "x / z", NAN },
		{ "d_ratio(x, z)", 0 },
		{ "d_ratio(x, y)", 1.5 },
		{ "d_ratio(u, z)", 0 },
		{ "x | y", 1 },
		{ "x & y", 1 },
		{ "x ^ y", 0 },
		{ "x ^ z", 1 },
		{ "1 | 1 ^ 1", 1 },
		{ "1 ^ 1 & z", 1 },
		{ "x > y & y > z", 1 },
		{ "x < y + 3", 1 },
		{ "x > y > 1", 0 },
		{ "x | u", 1 },
		{ "z | u", NAN },
		{ "z & u", 0 },
		{ "x & u", NAN },
		{ "x ^ u", NAN },
		{ "u > 1", NAN },
		{ "u + 1", NAN },
		{ "NaN", NAN },
		{ "min(u, x)", 6 },
		{ "min(x, u)", NAN },
		{ "max(u, x)", 6 },
		{ "max(x, y)", 6 },
		{ "x if u else y", 6 },
		{ "x if z else y", 4 },
		{ "1 if z else 2 if z else 3", 3 },
		{ "1 + 1 if z else 2 + 1", 3 },
		{ "max((1 if x else 9), 2)", 2 },
	};
	struct arena arena = { 0 };
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct expression *expression =
			expression_compile(&arena, cases[i].text, &error);
		double value;

		assert_non_null(expression);
		value = evaluate(expression);
		if (isnan(cases[i].value) ? !isnan(value) : value != cases[i].value)
			fail_msg("%s is %g, not %g", cases[i].text, value, cases[i].value);
	}
	arena_free(&arena);
}

static void names_are_unescaped(void **state)
{
	static const struct operand expected[] = {
		{ OPERAND_NAME, "pmu/a-b,c=0x1/k" },
		{ OPERAND_NAME, "3d" },
		{ OPERAND_NAME, "0x10" },
		{ OPERAND_LITERAL, "#smt_on" },
		{ OPERAND_HAS_EVENT, "minor" },
		{ OPERAND_CPUID, "0x410fd493" },
		{ OPERAND_SOURCE_COUNT, "a.b:u" },
	};
	struct arena arena = { 0 };
	struct error error;
	const struct expression *expression = expression_compile(
		&arena,
		"pmu@a\\-b\\,c\\=0x1@k + 3d + 3D + 0x10 + #SMT_on + has_event(minor) + "
		"strcmp_cpuid_str(0x410fd493) + source_count(a.b:u)",
		&error);

	assert_int_equal(expression->operand_count, ARRAY_SIZE(expected));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		assert_int_equal(expression->operands[i].kind, expected[i].kind);
		assert_string_equal(expression->operands[i].name, expected[i].name);
	}
	arena_free(&arena);
}

static void mistakes_are_refused(void **state)
{
	static const char *const wrong[] = {
		"",
		"x +",
		"(x",
		"x)",
		"x y",
		"x == y",
		"x <= y",
		"!x",
		"x $ y",
		"min(x)",
		"min",
		"x if y",
		"if",
		"x if y if z else 1 else 2",
		"min(x if y else z, 1)",
		"has_event()",
		"#",
		"a\\b",
	};
	struct arena arena = { 0 };
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		if (expression_compile(&arena, wrong[i], &error))
			fail_msg("'%s' compiles", wrong[i]);
	assert_null(expression_compile(&arena, "x $ y", &error));
	assert_non_null(strstr(error.text, "character 3"));
	arena_free(&arena);
}

static void size_and_nesting_are_limited(void **state)
{
	static const char *const pieces[] = { "(", "-", "x + ", "x if y else ", "min(x, " };
	struct arena arena = { 0 };
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(pieces); i++) {
		struct buffer text = { 0 };

		for (int n = 0; n < 100000; n++)
			buffer_puts(&text, pieces[i]);
		assert_null(expression_compile(&arena, buffer_string(&text), &error));
		assert_non_null(strstr(error.text, "limit"));
		buffer_free(&text);
	}
	arena_free(&arena);
}

static void sums_of_counts_are_linear(void **state)
{
	static const char *const linear[] = { "x", "x * 4 * 2", "(x - y) / 8", "#n * -x" };
	static const char *const other[] = { "x / y", "x * y", "x + 1", "max(x, 1)", "3" };
	struct arena arena = { 0 };
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(linear); i++)
		assert_true(expression_is_linear(expression_compile(&arena, linear[i], &error)));
	for (size_t i = 0; i < ARRAY_SIZE(other); i++)
		assert_false(expression_is_linear(expression_compile(&arena, other[i], &error)));
	arena_free(&arena);
}

static const struct item *add_metric(struct catalog *catalog, const char *name, const char *text)
{
	struct arena *arena = catalog_arena(catalog);
	struct error error;

	return catalog_add(catalog,
			   &(struct item){ arena_string(arena, name), ITEM_METRIC,
					   .expression = expression_compile(arena, text, &error) });
}

static int literals_are_zero(void *context, const struct operand *operand, struct binding *binding,
			     struct error *error)
{
	binding->is_constant = operand->kind == OPERAND_LITERAL;
	return 0;
}

static const struct expression *expand(struct catalog *catalog, const struct item *metric,
				       struct error *error)
{
	return metric_expand(catalog, metric, metric->expression, literals_are_zero, NULL,
			     catalog_arena(catalog), error);
}

static void metrics_are_put_in_and_dead_branches_dropped(void **state)
{
	struct catalog *catalog = catalog_new();
	const struct expression *expression;
	struct error error;

	add_metric(catalog, "Sum", "x + y");
	expression =
		expand(catalog, add_metric(catalog, "m", "u if #on > 0 else sum * SUM"), &error);
	assert_int_equal(expression->operand_count, 2);
	assert_true(evaluate(expression) == 100);

	add_metric(catalog, "a", "b + 1");
	assert_null(expand(catalog, add_metric(catalog, "b", "a"), &error));
	assert_non_null(strstr(error.text, "cycle"));
	catalog_free(catalog);
}

static void shared_metrics_do_not_multiply(void **state)
{
	struct catalog *catalog = catalog_new();
	const struct item *metric = add_metric(catalog, "m0", "y");
	struct arena *arena = catalog_arena(catalog);
	struct error error;

	for (int i = 0; i < 60; i++)
		metric = add_metric(catalog, arena_printf(arena, "m%d", i + 1),
				    arena_printf(arena, "m%d + m%d", i, i));
	assert_true(evaluate(expand(catalog, metric, &error)) == 0x1p62);
	catalog_free(catalog);
}

/* Binding nothing must change nothing, and no string may crash the parser. */
static void random_text_keeps_its_value_when_bound(void **state)
{
	static const char *const tokens[] = { "x", "y", "z",  "u",    "2",    "0", "+",
					      "-", "*", "/",  "|",    "&",    "^", "<",
					      "(", ")", "if", "else", "min(", "," };
	uint64_t seed = 1;
	int compiled = 0;

	for (int round = 0; round < 30000; round++) {
		struct catalog *catalog = catalog_new();
		struct buffer text = { 0 };
		const struct item *metric;
		struct error error;

		for (uint64_t n = 1 + random_below(&seed, 7); n; n--)
			buffer_printf(&text, "%s ",
				      tokens[random_below(&seed, ARRAY_SIZE(tokens))]);
		metric = add_metric(catalog, "m", buffer_string(&text));
		if (metric->expression) {
			double before = evaluate(metric->expression);
			double after = evaluate(expand(catalog, metric, &error));

			assert_true(isnan(before) ? isnan(after) : before == after);
			compiled++;
		}
		buffer_free(&text);
		catalog_free(catalog);
	}
	assert_true(compiled > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_follow_perf),
		cmocka_unit_test(names_are_unescaped),
		cmocka_unit_test(mistakes_are_refused),
		cmocka_unit_test(size_and_nesting_are_limited),
		cmocka_unit_test(sums_of_counts_are_linear),
		cmocka_unit_test(metrics_are_put_in_and_dead_branches_dropped),
		cmocka_unit_test(shared_metrics_do_not_multiply),
		cmocka_unit_test(random_text_keeps_its_value_when_bound),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
