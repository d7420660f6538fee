/* The parts of stb_ds that base/util.h replaces. */
#include "unit.h"

#include "base/util.h"

struct entry {
	char *key;
	int value;
};

static void replace_all(struct entry *map)
{
	char *keys[2000];

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		keys[i] = xasprintf("key %zu", i);
		shputs(map, ((struct entry){ keys[i], 0 }));
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		shputs(map, ((struct entry){ keys[i], (int)i }));
	assert_int_equal(shlen(map), ARRAY_SIZE(keys));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		assert_string_equal(map[i].key, keys[i]);
		assert_int_equal(shget(map, keys[i]), i);
	}
	shfree(map);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		free(keys[i]);
}

static void a_replaced_entry_keeps_its_key(void **state)
{
	struct entry *owning = NULL;

	sh_new_strdup(owning);
	replace_all(owning);
	replace_all(NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_replaced_entry_keeps_its_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
