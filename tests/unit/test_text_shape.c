#include "base/buffer.h"
#include "source/ftrace/text/line.h"
#include "source/ftrace/text/shape.h"
#include "unit.h"

static struct text_line body_of(struct buffer *body, const char *const *separators, uint64_t *seed)
{
	static const char *const values[] = {
		"7",	 "7", "7",  "R+",  "kworker/0:1", "a b", "x=1",	 "y:2", "{",
		"} z=3", "",  "4,", "==>", "=",		  "b =", "0x1f", "-5"
	};

	body->size = 0;
	for (; *separators; separators++)
		buffer_printf(body, "%s%s", *separators,
			      values[random_below(seed, ARRAY_SIZE(values))]);
	return (struct text_line){ .event = text_of("event"), .body = buffer_text(body) };
}

static void a_shape_splits_as_the_search_does(void **state)
{
	static const char *const forms[][4] = {
		{ " comm=", " pid=", " ==> next=" },
		{ " owner = ", ", queued = ", ", job count:" },
	};
	struct field fields[LINE_MAX_FIELDS];
	struct text values[SHAPE_MAX_FIELDS];
	struct line_shape shape = { 0 };
	struct buffer body = { 0 };
	uint64_t seed = 1, hits = 0;

	for (int i = 0; i < 200000; i++) {
		struct text_line line = body_of(&body, forms[i / 1000 % 2], &seed);
		size_t count = text_line_split(&line, fields);

		if (!shape_split(&shape, line.body, values)) {
			shape_learn(&shape, line.body, fields, count);
			continue;
		}
		hits++;
		assert_int_equal(shape.count, count);
		for (size_t j = 0; j < count; j++)
			assert_true(text_same(values[j], fields[j].bytes));
	}
	assert_true(hits > 1000);
	buffer_free(&body);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(a_shape_splits_as_the_search_does) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
