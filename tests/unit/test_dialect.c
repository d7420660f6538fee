#include "base/embedded.h"
#include "dialect/board.h"
#include "dialect/dialect.h"
#include "dialect/event_provider.h"
#include "unit.h"

static void r32_layout_is_packed(void **state)
{
	static const uint32_t sizes[] = { 20, 12, 12, 44, 44, 44, 16 };
	struct arena arena = { 0 };
	struct error error;
	struct provider *provider = provider_parse(
		embedded_read(embedded_data, "tegra-r32.json", &arena), "r32", &error);

	assert_non_null(provider);
	assert_int_equal(provider->event_count, 16);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		assert_int_equal(provider->events[i].size, sizes[i]);
	assert_int_equal(provider->events[4].fields[7].offset, 28);
	assert_true(provider->events[0].fields[0].is_hex);
	provider_free(provider);
	arena_free(&arena);
}

static void provider_errors_name_the_line(void **state)
{
	static const char json[] = "{\"EventTypes\": [{\"Name\": \"a\", \"Fields\": [\n"
				   "{\"Name\": \"b\",\n\"Type\": \"u32\"}]}]}";
	struct error error;

	assert_null(provider_parse(text_of(json), "schema", &error));
	assert_true(text_starts(text_of(error.text), "schema:3: unknown Type 'u32'"));
}

static void builtin_symbols_yield_to_the_users(void **state)
{
	struct catalog *catalog = catalog_new();
	struct error error;

	catalog_set_symbol(catalog, "tegra.class", 0x30, "camera");
	assert_int_equal(dialect_load_builtin(catalog, "tegra", &error), 0);
	assert_string_equal(catalog_symbol(catalog, "tegra.class", 0x30), "camera");
	assert_string_equal(catalog_symbol(catalog, "tegra.class", 0xf1), "PVA0");
	assert_null(catalog_symbol(catalog, "tegra.class", 0x02));
	catalog_free(catalog);
}

static void any_compatible_entry_may_match(void **state)
{
	static const char tree[] = "acme,box\0nvidia,tegra234\0acme,other";
	struct arena arena = { 0 };
	struct text tegra = embedded_read(embedded_data, "tegra.json", &arena);

	assert_true(board_head_matches(tegra, "compatible", (struct text){ tree, sizeof(tree) }));
	assert_false(board_head_matches(tegra, "compatible", text_of(tree)));
	assert_true(board_head_matches(text_of("{\"a\": [\"*\"]}"), "a", text_of("")));
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(r32_layout_is_packed),
		cmocka_unit_test(provider_errors_name_the_line),
		cmocka_unit_test(builtin_symbols_yield_to_the_users),
		cmocka_unit_test(any_compatible_entry_may_match),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
