/* A stream of counts, from its layout and packets to samples. */
#include <math.h>
#include <stdio.h>

#include "source/counting/counts.h"
#include "source/counting/formula.h"
#include "unit.h"

#define MS NS_PER_MS

/* Counters 0 and 1 are always on; 2 and 3 take turns with 4. */
enum { FIXED, PAIR, SINGLE, GROUPS };
static const size_t group_sizes[GROUPS] = { 2, 2, 1 };

struct figure_seen {
	unsigned samples, partials;
	struct sample last;
	char reason[128];
};

struct bench {
	struct consumer consumer;
	struct registry registry;
	struct outlet outlet;
	struct buffer layout, packet;
	struct stream stream;
	struct decoder *decoder;
	struct figure_seen seen[8];
	unsigned losses;
	struct counts_reading readings[GROUPS];
	uint64_t counts[GROUPS][2];
	int64_t now_ns;
};

static void consume(struct consumer *consumer, const struct event *event)
{
	struct bench *bench = container_of(consumer, struct bench, consumer);
	struct figure_seen *seen;

	if (event->kind == EVENT_LOSS) {
		bench->losses++;
		return;
	}
	seen = &bench->seen[event->sample.series->subject.id];
	seen->partials += event->sample.partial;
	if (event->sample.partial)
		return;
	seen->samples++;
	seen->last = event->sample;
	snprintf(seen->reason, sizeof(seen->reason), "%s", event->sample.reason ?: "");
}

/* Its operands a to e are the counters. */
static const struct expression *compile(struct arena *arena, const char *text,
					struct counts_input **inputs)
{
	struct error error;
	const struct expression *expression = expression_compile(arena, text, &error);

	assert_non_null(expression);
	for (size_t i = 0; i < expression->operand_count; i++)
		if (!expression->operands[i].name[1])
			arrput(*inputs,
			       ((struct counts_input){ i, *expression->operands[i].name - 'a' }));
	return expression;
}

static void send(struct bench *bench)
{
	bench->decoder->decode(bench->decoder, bench->now_ns, buffer_text(&bench->packet));
	bench->packet.size = 0;
}

static void put(struct bench *bench, size_t group, uint16_t flags)
{
	struct counts_reading reading = bench->readings[group];

	reading.group = group;
	reading.flags = flags;
	reading.counts = bench->counts[group];
	counts_put_reading(&bench->packet, &reading, group_sizes[group]);
}

static void count(struct bench *bench, size_t group, int64_t enabled_ns, int64_t running_ns,
		  uint64_t first, uint64_t second)
{
	bench->now_ns += enabled_ns;
	bench->readings[group].enabled_ns += enabled_ns;
	bench->readings[group].running_ns += running_ns;
	bench->counts[group][0] += first;
	bench->counts[group][1] += second;
	put(bench, group, 0);
	send(bench);
}

static void flush(struct bench *bench)
{
	bench->decoder->flush(bench->decoder, bench->now_ns);
}

static struct bench *bench_new(void)
{
	struct bench *bench = xcalloc(1, sizeof(*bench));

	bench->consumer = (struct consumer){ EVENT_SAMPLE | EVENT_LOSS, consume };
	bench->outlet = (struct outlet){ timeline_new(&bench->registry, 0, CLOCK_NAME_MONO), "test",
					 "test", &bench->consumer };
	return bench;
}

static bool open_decoder(struct bench *bench, struct text layout, struct error *error)
{
	bench->stream = (struct stream){ "test", COUNTS_ENCODING, .layout = layout };
	bench->decoder =
		counts_decode(&(struct context){ 0 }, &bench->stream, &bench->outlet, error);
	return bench->decoder;
}

/* A series for each formula, in a list that ends with NULL. */
static struct bench *bench_for(const char *const *formulas)
{
	struct bench *bench = bench_new();
	struct counts_layout layout = { 0 };
	struct error error;

	for (size_t group = 0; group < GROUPS; group++) {
		counts_add_group(&layout, group != FIXED);
		for (size_t i = 0; i < group_sizes[group]; i++)
			counts_add_counter(&layout, "counter");
	}
	for (; *formulas; formulas++) {
		struct counts_input *inputs = NULL;
		const struct expression *expression = compile(&layout.arena, *formulas, &inputs);

		assert_int_equal(counts_add_series(&layout, &(struct item){ *formulas, .scale = 1 },
						   "test", expression, inputs, &error),
				 0);
		arrfree(inputs);
	}
	assert_int_equal(counts_layout_write(&layout, &bench->layout, &error), 0);
	counts_layout_free(&layout);
	assert_true(open_decoder(bench, buffer_text(&bench->layout), &error));
	for (size_t group = 0; group < GROUPS; group++)
		put(bench, group, READING_BASELINE);
	send(bench);
	return bench;
}

#define BENCH(...) bench_for((const char *const[]){ __VA_ARGS__, NULL })

static void bench_free(struct bench *bench)
{
	if (bench->decoder)
		bench->decoder->close(bench->decoder);
	timeline_free(bench->outlet.timeline);
	registry_free(&bench->registry);
	buffer_free(&bench->layout);
	buffer_free(&bench->packet);
	free(bench);
}

static void sums_are_exact_and_ratios_are_of_totals(void **state)
{
	struct bench *bench = BENCH("16 * a", "a / b", "b / duration_time");

	count(bench, FIXED, 100 * MS, 100 * MS, 1, 1);
	count(bench, FIXED, 100 * MS, 100 * MS, 9, 99);
	flush(bench);
	assert_int_equal(bench->seen[0].samples, 2);
	assert_true(bench->seen[0].last.value == 144 && !bench->seen[0].last.estimated);
	assert_int_equal(bench->seen[1].last.series->kind, SERIES_LEVEL);
	assert_int_equal(bench->seen[1].partials, 2);
	assert_float_equal(bench->seen[1].last.value, 0.1, 1e-6);
	assert_float_equal(bench->seen[2].last.value, 500, 1e-3);

	count(bench, FIXED, 100 * MS, 100 * MS, 1, 0);
	flush(bench);
	assert_true(isnan(bench->seen[1].last.value));
	assert_string_equal(bench->seen[1].reason, "its formula divides by zero");
	bench_free(bench);
}

static void the_kernels_multiplexing_is_scaled_and_marked(void **state)
{
	struct bench *bench = BENCH("a");
	const struct sample *last = &bench->seen[0].last;

	count(bench, FIXED, 100 * MS, 25 * MS, 10, 0);
	assert_true(last->value == 40 && last->estimated && isnan(last->ci95));
	assert_int_equal(last->observed_ns, 25 * MS);
	count(bench, FIXED, 100 * MS, 0, 7, 0);
	assert_true(isnan(last->value));
	assert_non_null(strstr(bench->seen[0].reason, "never got"));
	bench_free(bench);
}

static void rotated_counters_are_estimated(void **state)
{
	struct bench *bench = BENCH("c", "d / c", "e", "c + e");
	uint64_t random = 1;

	for (int turn = 0; turn < 100; turn++) {
		uint64_t amount = 500 + random_below(&random, 1001);

		count(bench, PAIR, MS, MS, amount, 3 * amount);
		count(bench, SINGLE, 3 * MS, 3 * MS, 0, 0);
	}
	assert_int_equal(bench->seen[0].partials, 100);
	flush(bench);
	assert_true(bench->seen[0].last.estimated);
	assert_int_equal(bench->seen[0].last.observed_ns, 100 * MS);
	/* 100 turns, each with a deviation of 29 %, at a quarter of the time. */
	assert_in_range(bench->seen[0].last.ci95, 400e3 * 0.03, 400e3 * 0.08);
	assert_true(fabs(bench->seen[0].last.value - 400e3) < bench->seen[0].last.ci95);
	/* Counters of one pass err together. */
	assert_float_equal(bench->seen[1].last.value, 3, 1e-6);
	assert_float_equal(bench->seen[1].last.ci95, 0.03, 1e-6);
	assert_true(isnan(bench->seen[2].last.value));
	assert_string_equal(bench->seen[2].reason, "not seen in 300 ms");
	assert_true(bench->seen[3].last.value == bench->seen[0].last.value);

	count(bench, SINGLE, 3 * MS, 3 * MS, 5, 0);
	flush(bench);
	assert_true(isnan(bench->seen[0].last.value));
	assert_non_null(strstr(bench->seen[0].reason, "no turn"));
	bench_free(bench);
}

static void nothing_is_inferred_across_a_break(void **state)
{
	struct bench *bench = BENCH("a");

	count(bench, FIXED, MS, MS, 10, 0);
	count(bench, FIXED, MS, MS, -5, 0);
	assert_int_equal(bench->losses, 1);
	bench->decoder->interrupt(bench->decoder);
	count(bench, FIXED, MS, MS, 1000, 0);
	bench->counts[FIXED][0] = 0;
	put(bench, FIXED, READING_BASELINE);
	send(bench);
	assert_int_equal(bench->seen[0].samples, 1);
	count(bench, FIXED, MS, MS, 3, 0);
	assert_true(bench->seen[0].last.value == 3);
	assert_int_equal(bench->losses, 1);
	bench_free(bench);
}

static void damaged_packets_are_losses(void **state)
{
	struct bench *bench = BENCH("a", "c / d", "e + b", "c");
	uint64_t random = 2;

	for (int i = 0; i < 20000; i++) {
		size_t group = random_below(&random, GROUPS);

		count(bench, group, random_below(&random, UINT64_C(1) << random_below(&random, 40)),
		      random_below(&random, 4 * MS), random_next(&random) >> (20 + i % 44), i % 3);
		if (i % 10 == 0) {
			put(bench, group, 0);
			bench->packet.data[random_below(&random, bench->packet.size)] ^= 1 << i % 7;
			bench->packet.size -= i % 30 == 0;
			send(bench);
		}
		if (i % 700 == 0)
			flush(bench);
	}
	assert_true(bench->losses > 600);
	bench_free(bench);
}

static void damaged_layouts_are_refused(void **state)
{
#define WITH_FORMULA(text)                                                                         \
	"{\"groups\":[{\"rotates\":true,\"counters\":[\"x\"]}],\"series\":[{\"level\":false,"      \
	"\"scale\":1,\"peak\":0,\"aggregate\":false,\"colour\":0,\"name\":\"x\",\"formula\":"      \
	"\"" text "\"}]}"
	static const char *const cases[][2] = {
		{ "", "damaged" },
		{ "{\"groups\":[{\"rotates\":true,\"counters\":[]}],\"series\":[]}", "damaged" },
		{ "{\"groups\":[],\"series\":[{}]}", "damaged" },
		{ WITH_FORMULA("c1"), "no counter 'c1'" },
		{ WITH_FORMULA("has_event(c0)"), "no counter" },
		{ "{\"groups\":[],\"series\":[{\"level\":true,\"scale\":1,\"peak\":0,"
		  "\"aggregate\":false,\"colour\":0,\"name\":\"x\",\"formula\":\"1\"}]}",
		  "depends on no counter" },
		{ WITH_FORMULA("c0 +"), "the formula of x" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bench *bench = bench_new();
		struct error error;

		assert_false(open_decoder(bench, text_of(cases[i][0]), &error));
		assert_non_null(strstr(error.text, cases[i][1]));
		bench_free(bench);
	}
}

static void put_random_expression(struct buffer *out, uint64_t *random, int depth)
{
	static const char *const leaves[] = { "a", "b", "c", "3", "0.25", "1e22", "(0 - 2)" };
	static const char *const shapes[] = {
		"(@ + @)", "(@ - @)",	"(@ * @)",   "(@ / @)",	      "(@ % @)",
		"(@ < @)", "(@ > @)",	"(@ | @)",   "(@ & @)",	      "(@ ^ @)",
		"(-@)",	   "min(@, @)", "max(@, @)", "d_ratio(@, @)", "(@ if @ else @)",
	};

	if (!depth) {
		buffer_puts(out, leaves[random_below(random, ARRAY_SIZE(leaves))]);
		return;
	}
	for (const char *c = shapes[random_below(random, ARRAY_SIZE(shapes))]; *c; c++) {
		if (*c == '@')
			put_random_expression(out, random, random_below(random, depth));
		else
			buffer_putc(out, *c);
	}
}

static double evaluate(const struct expression *expression)
{
	static const double counts[] = { 7, 0, 12 };
	double values[3];

	for (size_t i = 0; i < expression->operand_count; i++) {
		const char *name = expression->operands[i].name;

		values[i] = counts[name[1] ? name[1] - '0' : name[0] - 'a'];
	}
	return expression_evaluate(expression, values);
}

static void formulas_keep_their_meaning(void **state)
{
	uint64_t random = 3;

	for (int i = 0; i < 3000; i++) {
		struct buffer text = { 0 }, formula = { 0 };
		struct counts_input *inputs = NULL;
		const struct expression *before, *after;
		struct arena arena = { 0 };
		struct error error;

		put_random_expression(&text, &random, 5);
		before = compile(&arena, buffer_string(&text), &inputs);
		if (inputs) {
			assert_int_equal(formula_write(&formula, before, inputs, &error), 0);
			after = expression_compile(&arena, buffer_string(&formula), &error);
			if (!after || (evaluate(before) != evaluate(after) &&
				       !(isnan(evaluate(before)) && isnan(evaluate(after)))))
				fail_msg("%s became %s", text.data, formula.data);
		}
		arrfree(inputs);
		arena_free(&arena);
		buffer_free(&text);
		buffer_free(&formula);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sums_are_exact_and_ratios_are_of_totals),
		cmocka_unit_test(the_kernels_multiplexing_is_scaled_and_marked),
		cmocka_unit_test(rotated_counters_are_estimated),
		cmocka_unit_test(nothing_is_inferred_across_a_break),
		cmocka_unit_test(damaged_packets_are_losses),
		cmocka_unit_test(damaged_layouts_are_refused),
		cmocka_unit_test(formulas_keep_their_meaning),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
