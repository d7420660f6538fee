#include "base/buffer.h"
#include "base/spool.h"
#include "unit.h"

/* A record holds its time and its serial number, and then padding. */
static struct spool *filled(uint64_t seed, size_t count, size_t most_padding)
{
	struct spool *spool = spool_new();
	struct buffer record = { 0 };
	struct error error;
	int64_t time_ns = 0;

	for (size_t i = 0; i < count; i++) {
		time_ns = random_below(&seed, 20) ? time_ns + (int64_t)random_below(&seed, 2)
						  : (int64_t)random_below(&seed, 200) - 100;
		record.size = 0;
		buffer_put_u64(&record, time_ns);
		buffer_put_u64(&record, i);
		buffer_fill(&record, 'x', random_below(&seed, most_padding));
		assert_int_equal(spool_put(spool, time_ns, buffer_text(&record), &error), 0);
	}
	buffer_free(&record);
	return spool;
}

static void check_order(struct spool *spool, size_t count)
{
	int64_t time_ns, last_ns = INT64_MIN;
	uint64_t last_serial = 0;
	struct error error;
	struct text record;

	for (size_t i = 0; i < count; i++) {
		assert_int_equal(spool_next(spool, &time_ns, &record, &error), 1);
		assert_int_equal(load_u64(record.data), time_ns);
		assert_true(time_ns > last_ns ||
			    (time_ns == last_ns && load_u64(record.data + 8) > last_serial));
		last_ns = time_ns;
		last_serial = load_u64(record.data + 8);
	}
	assert_int_equal(spool_next(spool, &time_ns, &record, &error), 0);
	assert_int_equal(spool_next(spool, &time_ns, &record, &error), 0);
	spool_free(spool);
}

static void sorts_in_memory_and_keeps_the_order_of_equals(void **state)
{
	for (size_t count = 0; count < 300; count++)
		check_order(filled(count, count, 10), count);
}

static void sorts_what_outgrows_memory(void **state)
{
	check_order(filled(1, 30000, 2000), 30000);
}

static void says_when_there_is_no_room(void **state)
{
	struct spool *spool = spool_new();
	struct text record = { xcalloc(1, MIB), MIB };
	struct error error;
	int result = 0;

	setenv("TMPDIR", "/nonexistent", 1);
	for (int i = 0; i < 16 && result == 0; i++)
		result = spool_put(spool, i, record, &error);
	unsetenv("TMPDIR");
	assert_int_equal(result, -1);
	assert_non_null(strstr(error.text, "cannot sort it in /nonexistent"));
	free((char *)record.data);
	spool_free(spool);
}

static void refuses_more_large_records_than_it_could_merge(void **state)
{
	struct spool *spool = spool_new();
	struct text record = { xcalloc(1, SPOOL_MAX_RECORD), SPOOL_MAX_RECORD };
	struct error error;
	int count = 0;

	while (count < 1000 && spool_put(spool, count, record, &error) == 0)
		count++;
	assert_in_range(count, 190, 200);
	assert_non_null(strstr(error.text, "limit of 384 MiB"));
	free((char *)record.data);
	spool_free(spool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sorts_in_memory_and_keeps_the_order_of_equals),
		cmocka_unit_test(sorts_what_outgrows_memory),
		cmocka_unit_test(says_when_there_is_no_room),
		cmocka_unit_test(refuses_more_large_records_than_it_could_merge),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
