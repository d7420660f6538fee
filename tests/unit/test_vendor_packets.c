/* The Timed Trace and Mali video decoders, on packets as a capture might hold them. */
#include "analysis/causes/causes.h"
#include "unit.h"

#include "catalog/catalog.h"
#include "pipeline/pipeline.h"
#include "source/mali_video/layout.h"
#include "source/ttrace/ring.h"
#include "source/ttrace/ttrace.h"

struct watcher {
	struct consumer consumer;
	struct span *spans;
	size_t task_count;
};

static void watch(struct consumer *consumer, const struct event *event)
{
	struct watcher *watcher = container_of(consumer, struct watcher, consumer);

	if (event->kind == EVENT_SPAN) {
		assert_true(event->span.begin_ns <= event->time_ns);
		arrput(watcher->spans, event->span);
	} else if (event->kind == EVENT_TASK) {
		assert_int_equal(event->task->state, TASK_COMPLETE);
		watcher->task_count++;
	} else if (event->kind == EVENT_SAMPLE) {
		assert_true(event->sample.begin_ns <= event->time_ns);
	}
}

struct rig {
	struct context context;
	struct watcher watcher;
	struct pipeline *pipeline;
	struct stream stream;
	struct buffer layout;
	struct buffer packet;
	struct error error;
};

static int set_up(void **state)
{
	struct rig *rig = *state = xcalloc(1, sizeof(*rig));

	rig->context.catalog = catalog_new();
	rig->watcher.consumer = (struct consumer){ ~0u, watch };
	rig->pipeline = pipeline_new(&rig->context, FILTER_NONE, causes_new(&rig->context));
	pipeline_add_input(rig->pipeline, "test", "test");
	pipeline_subscribe(rig->pipeline, &rig->watcher.consumer);
	return 0;
}

static int tear_down(void **state)
{
	struct rig *rig = *state;

	pipeline_free(rig->pipeline);
	catalog_free(rig->context.catalog);
	arrfree(rig->watcher.spans);
	buffer_free(&rig->layout);
	buffer_free(&rig->packet);
	free(rig);
	return 0;
}

static void push(struct rig *rig, int64_t time_ns, struct text data)
{
	struct packet packet = packet_data(&rig->stream, time_ns, data);

	assert_int_equal(pipeline_push(rig->pipeline, 0, &packet, &rig->error), 0);
}

static void put_words(struct buffer *buffer, const uint32_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		buffer_put_u32(buffer, words[i]);
}

/* A flip that process 100 queues, and an interrupt completes. */
static void make_flip(struct rig *rig, const char *clock)
{
	/* clang-format off */
	static const uint32_t words[] = {
		0xffffffff, 0, 92,
		0x02060005, 20000, 4, 0,
		0x02020007, 20000, 5, 0x002cf001, 53, 0, 0, 0, 0, 0, 0, 1, 34, 34, 0,
		0x02070005, 20000, 6, 0,
		100, 0, 112,
		0x02040001, 10000, 0, 0,
		0x02ff000a, 10000, 1, 0x00042001, 0,
		0x02020009, 10000, 2, 0x002cf001, 53, 0, 0, 0, 0, 0, 0, 0, 33, 33, 0,
		0x02050001, 10000, 3, 0,
	};
	/* clang-format on */

	assert_int_equal(
		ttrace_stream(&rig->context, clock, &rig->layout, &rig->stream, &rig->error), 0);
	put_words(&rig->packet, words, ARRAY_SIZE(words));
}

/* A frame report. */
static void make_report(struct rig *rig)
{
	/* clang-format off */
	static const uint32_t words[] = {
		0, 0,
		DRIVER_MVX, 0x0301005c, 1, 0, 0, 0,
		0x01000200, 0x1000, 0, 76 << 16 | 2016,
		3, 0, 100, 200, 0, 300, 400, 0, 0, 1, 8000, 0, 0, 5000, 3000, 100, 0, 0, 0,
	};
	/* clang-format on */
	struct mali_layout layout = { DRIVER_MVX };

	assert_int_equal(mali_layout_describe(&layout, &rig->context, &rig->error), 0);
	rig->stream = mali_layout_stream(&layout, CLOCK_NAME_REAL, &rig->layout);
	put_words(&rig->packet, words, ARRAY_SIZE(words));
}

static void push_damaged_copies(struct rig *rig)
{
	char *copy = xcalloc(rig->packet.size, 1);
	uint64_t seed = 5;

	for (int round = 0; round < 20000; round++) {
		size_t cut = round % 8 ? 0 : random_below(&seed, rig->packet.size);

		memcpy(copy, rig->packet.data, rig->packet.size);
		for (uint64_t left = random_below(&seed, 4); left--;)
			copy[random_below(&seed, rig->packet.size)] = random_next(&seed);
		push(rig, round % 1000 ? round : (int64_t)random_next(&seed),
		     (struct text){ copy, rig->packet.size - cut });
	}
	pipeline_finish(rig->pipeline);
	assert_true(pipeline_loss_count(rig->pipeline) > 0);
	free(copy);
}

static void an_arrow_runs_from_insert_to_completion(void **state)
{
	struct rig *rig = *state;
	const struct span *spans;

	make_flip(rig, TTRACE_CLOCK);
	push(rig, 0, buffer_text(&rig->packet));
	spans = rig->watcher.spans;
	assert_int_equal(arrlen(spans), 2);
	assert_string_equal(spans[0].name, "QUEUE.INSERTKM.command");
	assert_int_not_equal(spans[0].flow_out, 0);
	assert_int_equal(spans[1].flow_in, spans[0].flow_out);
	assert_int_equal(spans[1].begin_ns, 10 * NS_PER_MS);
}

static void damaged_dumps_of_a_file_become_losses(void **state)
{
	make_flip(*state, TTRACE_CLOCK);
	push_damaged_copies(*state);
}

static void damaged_live_dumps_become_losses(void **state)
{
	make_flip(*state, CLOCK_NAME_MONO);
	push_damaged_copies(*state);
}

static void damaged_firmware_records_become_losses(void **state)
{
	struct rig *rig = *state;

	make_report(rig);
	push(rig, 0, buffer_text(&rig->packet));
	assert_int_equal(rig->watcher.task_count, 2);
	push_damaged_copies(rig);
}

static void a_cut_layout_becomes_a_loss(void **state)
{
	struct rig *rig = *state;

	make_report(rig);
	rig->stream.layout.size /= 2;
	push(rig, 0, buffer_text(&rig->packet));
	pipeline_finish(rig->pipeline);
	assert_int_equal(pipeline_loss_count(rig->pipeline), 1);
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIGGED(an_arrow_runs_from_insert_to_completion),
		RIGGED(damaged_dumps_of_a_file_become_losses),
		RIGGED(damaged_live_dumps_become_losses),
		RIGGED(damaged_firmware_records_become_losses),
		RIGGED(a_cut_layout_becomes_a_loss),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
