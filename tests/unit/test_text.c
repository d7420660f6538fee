#include "unit.h"

#include <math.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/units.h"

static void figures_read_as_people_write_them(void **state)
{
	assert_string_equal(format_duration(999).text, "999 ns");
	assert_string_equal(format_duration(999600).text, "1.00 ms");
	assert_string_equal(format_duration(NAN).text, "-");
	assert_string_equal(format_count(1234567).text, "1,234,567");
	assert_string_equal(format_quantity(1.2e9, "bytes/s").text, "1.20 GB/s");
	assert_string_equal(format_quantity(0.25, "W").text, "250 mW");
	assert_string_equal(format_quantity(-12.54, "C").text, "-12.5 C");
	assert_string_equal(format_quantity(NAN, "%").text, "-");
}

static void durations_need_a_known_unit(void **state)
{
	int64_t ns;

	assert_true(parse_duration(text_of("1.5ms"), NS_PER_S, &ns));
	assert_int_equal(ns, 1500000);
	assert_true(parse_duration(text_of("2"), NS_PER_S, &ns));
	assert_int_equal(ns, 2 * NS_PER_S);
	assert_false(parse_duration(text_of("2 weeks"), NS_PER_S, &ns));
	assert_false(parse_duration(text_of("-1s"), NS_PER_S, &ns));
	assert_false(parse_duration(text_of("1e300"), NS_PER_S, &ns));
}

static void integers_survive_as_text(void **state)
{
	struct buffer text = { 0 };
	uint64_t random = 3, back;

	for (int shift = 0; shift < 64; shift++) {
		uint64_t value = shift ? random_next(&random) >> shift : UINT64_MAX;

		text.size = 0;
		buffer_put_decimal(&text, value);
		assert_true(strtoull(buffer_string(&text), NULL, 10) == value);
		assert_true(text_to_u64(buffer_text(&text), &back) && back == value);
	}
	assert_false(text_to_u64(text_of("18446744073709551616"), &back));
	buffer_free(&text);
}

static void only_well_formed_utf8_has_a_length(void **state)
{
	assert_int_equal(text_utf8_length(text_of("\xe2\x82\xac")), 3);
	assert_int_equal(text_utf8_length(text_of("\xe2\x82")), 0);
	assert_int_equal(text_utf8_length(text_of("\xc0\xaf")), 0);
	assert_int_equal(text_utf8_length(text_of("\xed\xa0\x80")), 0);
	assert_int_equal(text_utf8_length(text_of("\xf4\x90\x80\x80")), 0);
}

static void a_cursor_stays_overrun(void **state)
{
	struct cursor cursor = { text_of("\x01\x02\x03") };

	assert_int_equal(cursor_u16(&cursor), 0x0201);
	assert_int_equal(cursor_u16(&cursor), 0);
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_true(cursor.overrun);
}

static void assert_as_printf(double value)
{
	struct buffer ours = { 0 };
	char theirs[64];

	for (int digits = 3; digits <= 15; digits += 3) {
		ours.size = 0;
		buffer_put_real(&ours, value, digits);
		snprintf(theirs, sizeof(theirs), "%.*g", digits, value);
		assert_string_equal(buffer_string(&ours), theirs);
	}
	buffer_free(&ours);
}

static void reals_come_out_as_from_printf(void **state)
{
	static const double edges[] = { 0,     -0.0,	 1,	10,    100.5,		101.5,
					999.5, 1000,	 1.005, 1.125, 9.9999999999999, 1e15,
					1e300, INFINITY, NAN };
	uint64_t random = 1;

	for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
		assert_as_printf(edges[i]);
	for (int i = 0; i < 20000; i++) {
		double digits = (double)(random_next(&random) >> random_below(&random, 64));

		assert_as_printf(digits / pow(10, (double)random_below(&random, 20)));
		assert_as_printf(-digits / pow(2, (double)random_below(&random, 64)));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reals_come_out_as_from_printf),
		cmocka_unit_test(figures_read_as_people_write_them),
		cmocka_unit_test(durations_need_a_known_unit),
		cmocka_unit_test(integers_survive_as_text),
		cmocka_unit_test(only_well_formed_utf8_has_a_length),
		cmocka_unit_test(a_cursor_stays_overrun),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
