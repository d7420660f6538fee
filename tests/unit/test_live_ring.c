/* The library's writer at full speed against the live reader, on a ring as small as Tegra's. */
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "emit/writer.h"
#include "source/rings/mapping.h"
#include "source/rings/messages.h"
#include "unit.h"

enum { REGION_SIZE = 16384, EVENTS = 10000000 };

struct race {
	struct packet_sink sink;
	struct writer writer;
	struct mapping mapping;
	struct drain drain;
	void *region;
	uint64_t written;
	bool done;
	uint64_t delivered;
	uint64_t lost;
};

static uint32_t length_of(uint64_t number)
{
	return number * 7 % 41;
}

static void write_events(struct race *race, uint64_t count)
{
	while (count--) {
		uint64_t number = race->written++;

		memset(writer_reserve(&race->writer, number, length_of(number), number),
		       (uint8_t)number, length_of(number));
		writer_commit(&race->writer);
	}
}

static void *write_all_events(void *argument)
{
	struct race *race = argument;

	write_events(race, EVENTS);
	__atomic_store_n(&race->done, true, __ATOMIC_RELEASE);
	return NULL;
}

/* Each event must be the very next after those delivered and lost so far, and be whole. */
static void check(struct packet_sink *sink, const struct packet *packet)
{
	struct race *race = container_of(sink, struct race, sink);
	struct cursor cursor = { packet->data };
	struct message message;

	if (packet->kind == PACKET_LOSS) {
		assert_true(text_is(packet->data, "ring: overflow"));
		race->lost += packet->lost;
		return;
	}
	while (message_take(&cursor, &message)) {
		uint64_t number = race->lost + race->delivered++;
		bool whole = message.ticks == number && message.type == number &&
			     message.payload.size == length_of(number);

		for (size_t i = 0; i < message.payload.size; i++)
			whole &= (uint8_t)message.payload.data[i] == (uint8_t)number;
		if (!whole)
			fail_msg("event %llu is torn or out of place", (unsigned long long)number);
	}
}

static void read_events(struct race *race)
{
	assert_true(mapping_drain(&race->mapping, &race->drain,
				  &(struct destination){ NULL, "ring", "overflow" }, &race->sink));
}

static int set_up(void **state)
{
	struct race *race = *state = xcalloc(1, sizeof(*race));
	int fd = memfd_create("ring", 0);
	struct error error;

	assert_int_equal(ftruncate(fd, REGION_SIZE), 0);
	race->region = mmap(NULL, REGION_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	race->writer = writer_start(race->region, REGION_HEADER_SIZE, REGION_SIZE);
	race->sink.put = check;
	assert_int_equal(mapping_open(&race->mapping, fd, REGION_SIZE, &race->drain, &error), 0);
	return close(fd);
}

static int tear_down(void **state)
{
	struct race *race = *state;

	mapping_close(&race->mapping);
	drain_free(&race->drain);
	munmap(race->region, REGION_SIZE);
	free(race);
	return 0;
}

static void ten_million_events_are_delivered_or_counted(void **state)
{
	struct race *race = *state;
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, write_all_events, race), 0);
	while (!__atomic_load_n(&race->done, __ATOMIC_ACQUIRE))
		read_events(race);
	pthread_join(thread, NULL);
	read_events(race);
	print_message("%llu delivered, %llu lost\n", (unsigned long long)race->delivered,
		      (unsigned long long)race->lost);
	assert_int_equal(race->delivered + race->lost, EVENTS);
}

static void a_reader_that_comes_in_time_loses_nothing(void **state)
{
	struct race *race = *state;

	/* The wrap count wraps too. */
	race->writer.wraps = race->mapping.rings[0].lap = UINT16_MAX - 5;
	for (uint64_t round = 1; round < 2000; round++) {
		write_events(race, round * 37 % 280);
		read_events(race);
	}
	assert_int_equal(race->delivered, race->written);
}

static void a_late_reader_gets_all_that_is_left(void **state)
{
	struct race *race = *state;

	for (uint64_t events = 300; events < 1000; events++) {
		uint64_t before = race->delivered;

		write_events(race, events);
		read_events(race);
		assert_in_range(race->delivered - before, 280, 300);
		assert_int_equal(race->delivered + race->lost, race->written);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(ten_million_events_are_delivered_or_counted, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_reader_that_comes_in_time_loses_nothing, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_late_reader_gets_all_that_is_left, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
