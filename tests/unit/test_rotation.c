/*
 * The rotation and the estimator together, on simulated bus masters behind one filter.
 * ROTATION_RUNS=200 prints the figures of that many runs of each scenario.
 */
#include <math.h>
#include <stdio.h>

#include "source/counting/estimator.h"
#include "source/counting/rotation.h"
#include "unit.h"

#define MS 1e6
#define TURN_NS (4 * NS_PER_MS)

/* The last pass sees the sum of all masters. */
enum { MASTERS = 28, PASSES = MASTERS + 1 };

struct master {
	double rate;	  /* MB/s while it is on */
	double period_ms; /* 0 for steady traffic */
	double duty;
	double spread; /* each frame's size differs from the mean by up to this share */
	double wander; /* each frame's length does, so that the phase drifts */
	double on_s, off_s;
	bool stretches; /* a larger frame takes longer, instead of moving faster */
};

struct scenario {
	const char *name;
	const struct master *masters; /* up to one with no rate; NULL draws them at random */
	double spread, wander;	      /* added to every second master */
	bool stretches;
	double late_share;  /* of wake-ups that come up to 20 ms late */
	double stall_share; /* likewise, up to 200 ms */
	double seconds, interval_s;
	double error_limit, width_limit; /* in % */
};

struct frame {
	double begin_ns, burst_ns, before, bytes;
};

struct traffic {
	struct frame *frames;
};

struct score {
	double error, truth;
	double *widths;
	unsigned intervals, covered, turns;
	double total_error, total_truth;
};

static const struct master steady[] = { { 150 }, { 600 }, { 60 }, { 500 }, { 140 }, { 40 }, { 0 } };
static const struct master camera[] = {
	{ 210 },
	{ 190, 33.333, 0.5 },
	{ 500, 33.333, 0.4 },
	{ 240, 33.367, 0.3 },
	{ 500, 16.667, 0.6 },
	{ 500, 16.683, 0.2 },
	{ 3 },
	{ 0 },
};
static const struct master busy[] = {
	{ 420 },
	{ 40 },
	{ 650, 16.683, 0.4 },
	{ 240, 16.661, 0.2 },
	{ 500, 16.667, 0.6 },
	{ 250, 16.672, 0.6 },
	{ 190, 33.333, 0.5 },
	{ 90, 33.341, 0.5 },
	{ 400, 33.333, 0.4 },
	{ 240, 33.322, 0.3 },
	{ 250, 33.367, 0.3 },
	{ 240, 33.350, 0.3 },
	{ 330, 100, 0.5 },
	{ 40 },
	{ 100, 10, 0.3 },
	{ 2 },
	{ 0 },
};
static const struct master varied[] = {
	{ 210, 11, 1, 0.5 },  { 190, 33.333, 0.5 },
	{ 500, 33.333, 0.4 }, { 240, 33.367, 0.3, 0.5 },
	{ 500, 16.667, 0.6 }, { 500, 16.683, 0.2, 0.5 },
	{ 3, 7, 0.5, 0.5 },   { 0 },
};
static const struct master other_rates[] = {
	{ 200 },
	{ 300, 40, 0.4 },
	{ 400, 20, 0.3 },
	{ 250, 41.708, 0.25 },
	{ 500, 11.111, 0.5 },
	{ 300, 8.333, 0.3 },
	{ 200, 66.667, 0.3 },
	{ 150, 4, 0.5 },
	{ 0 },
};
static const struct master slow[] = {
	{ 200 }, { 500, 16.667, 0.6 }, { 300, 200, 0.2 }, { 300, 1000, 0.5 }, { 200, 100, 0.1 },
	{ 0 },
};
static const struct master waking[] = {
	{ 200 },
	{ 500, 16.667, 0.6 },
	{ 400, 33.333, 0.3, .on_s = 2 },
	{ 400, 16.667, 0.3, .off_s = 2.5 },
	{ 300, .on_s = 1, .off_s = 4 },
	{ 0 },
};

static const struct scenario scenarios[] = {
	{ "steady", steady, .error_limit = 0.3, .width_limit = 2 },
	{ "camera", camera, .error_limit = 0.5, .width_limit = 2 },
	{ "busy", busy, .error_limit = 1, .width_limit = 2 },
	{ "varied", varied, .error_limit = 2, .width_limit = 6 },
	{ "other frame rates", other_rates, .error_limit = 1.5, .width_limit = 5 },
	{ "random masters", NULL, .error_limit = 1, .width_limit = 3 },
	{ "random, varying", NULL, .spread = 0.5, .error_limit = 2.5, .width_limit = 8 },
	{ "random, stretching", NULL, .spread = 0.5, .stretches = true, .error_limit = 2.5,
	  .width_limit = 9 },
	{ "varied, late wake-ups", varied, .late_share = 0.3, .error_limit = 3.5,
	  .width_limit = 8 },
	{ "busy, varying", busy, .spread = 0.5, .error_limit = 2.5, .width_limit = 8 },
	{ "camera, drifting", camera, .wander = 0.1, .error_limit = 5, .width_limit = 12 },
	{ "busy, drifting", busy, .spread = 0.5, .wander = 0.1, .error_limit = 6,
	  .width_limit = 13 },
	{ "slow masters", slow, .error_limit = 3, .width_limit = 6 },
	{ "waking masters", waking, .error_limit = 6, .width_limit = 8 },
	{ "busy, late wake-ups", busy, .late_share = 0.1, .error_limit = 2, .width_limit = 8 },
	{ "varied, stalls", varied, .stall_share = 0.02, .error_limit = 4, .width_limit = 8 },
	{ "varied, always late", varied, .late_share = 1, .error_limit = 9, .width_limit = 18 },
	{ "varied, for 30 s", varied, .seconds = 30, .error_limit = 1, .width_limit = 4 },
	{ "varied, every 1 s", varied, .interval_s = 1, .error_limit = 5, .width_limit = 13 },
	{ "camera, every 0.1 s", camera, .interval_s = 0.1, .error_limit = 15, .width_limit = 10 },
	{ "waking, every 0.5 s", waking, .interval_s = 0.5, .error_limit = 12, .width_limit = 30 },
};

static double uniform(uint64_t *random, double low, double high)
{
	return low + (high - low) * (double)(random_next(random) >> 11) * 0x1p-53;
}

static struct traffic make_traffic(struct master master, double seconds, uint64_t *random)
{
	struct traffic traffic = { 0 };
	double duty = master.period_ms ? master.duty : 1;
	double period_ns = (master.period_ms ? master.period_ms : 10) * MS;
	struct frame frame = { -uniform(random, 0, period_ns) };

	while (frame.begin_ns < (seconds + 1) * NS_PER_S) {
		double at_s = frame.begin_ns / NS_PER_S;
		bool off = (master.on_s && at_s < master.on_s) ||
			   (master.off_s && at_s > master.off_s);
		double length_ns = period_ns * (1 + master.wander * uniform(random, -1, 1));
		double size = 1 + master.spread * uniform(random, -1, 1);

		frame.burst_ns = length_ns * fmin(duty * (master.stretches ? size : 1), 1);
		frame.bytes = off ? 0 : master.rate / 1e3 * period_ns * size;
		arrput(traffic.frames, frame);
		frame.begin_ns += length_ns;
		frame.before += frame.bytes;
	}
	return traffic;
}

static void make_scenario(const struct scenario *scenario, double seconds, struct traffic *traffic,
			  uint64_t *random)
{
	size_t count = 4 + random_below(random, 9);

	for (size_t i = 0; scenario->masters ? scenario->masters[i].rate > 0 : i < count; i++) {
		struct master master = { uniform(random, 30, 600),
					 exp(uniform(random, log(6), log(120))),
					 uniform(random, 0.15, 0.8) };

		if (scenario->masters)
			master = scenario->masters[i];
		if (i % 2 == 0)
			master.spread += scenario->spread;
		if (i % 2)
			master.wander += scenario->wander;
		master.stretches = scenario->stretches;
		traffic[i] = make_traffic(master, seconds, random);
	}
}

static double moved_by(const struct traffic *traffic, double time_ns)
{
	const struct frame *frame = traffic->frames;

	if (!frame)
		return 0;
	for (size_t count = arrlenu(frame); count > 1; count -= count / 2)
		if (frame[count / 2].begin_ns <= time_ns)
			frame += count / 2;
	return frame->before +
	       frame->bytes * fmin((time_ns - frame->begin_ns) / frame->burst_ns, 1);
}

static double moved(const struct traffic *traffic, size_t pass, double begin_ns, double end_ns)
{
	double sum = 0;

	for (size_t i = 0; i < MASTERS; i++)
		if (pass == i || pass == MASTERS)
			sum += moved_by(&traffic[i], end_ns) - moved_by(&traffic[i], begin_ns);
	return sum;
}

static void score_period(struct score *score, struct estimator **estimators,
			 const struct traffic *traffic, int64_t begin_ns, int64_t end_ns)
{
	double all = moved(traffic, MASTERS, begin_ns, end_ns);

	for (size_t pass = 0; pass < PASSES; pass++) {
		double truth = moved(traffic, pass, begin_ns, end_ns), ci95;
		struct estimate estimate;

		if (!estimator_take(estimators[pass], end_ns, &estimate))
			continue;
		ci95 = estimate_ci95(estimate.total, estimate.errors);
		*(pass == MASTERS ? &score->total_error : &score->error) +=
			fabs(estimate.total - truth);
		*(pass == MASTERS ? &score->total_truth : &score->truth) += truth;
		if (!estimate.total || isnan(ci95))
			continue;
		score->intervals++;
		score->covered += fabs(estimate.total - truth) <= ci95;
		if (pass != MASTERS && truth > 0.02 * all)
			arrput(score->widths, ci95 / truth);
	}
}

static void simulate(const struct scenario *scenario, uint64_t seed, struct score *score)
{
	double seconds = scenario->seconds ? scenario->seconds : 5;
	int64_t interval_ns = (scenario->interval_s ? scenario->interval_s : seconds) * NS_PER_S;
	struct rotation *rotation =
		rotation_new(PASSES, TURN_NS, TURN_NS / 2, true, random_next(&seed));
	struct traffic traffic[MASTERS] = { 0 };
	struct estimator *estimators[PASSES];

	make_scenario(scenario, seconds, traffic, &seed);
	for (size_t pass = 0; pass < PASSES; pass++)
		estimators[pass] = estimator_new(1);
	for (int64_t now_ns = 0, period_ns = 0; period_ns < seconds * NS_PER_S;) {
		struct turn turn = rotation_next(rotation);
		bool late = uniform(&seed, 0, 1) < 0.005 + scenario->late_share;
		bool stalls = uniform(&seed, 0, 1) < scenario->stall_share;
		double most_ms = stalls ? 200 : late ? 20 : 0.3;
		int64_t begin_ns = now_ns + uniform(&seed, 0.05, 0.3) * MS;
		int64_t end_ns = now_ns + turn.length_ns + uniform(&seed, 0, most_ms) * MS;
		/* Counts and times are not read at quite the same moment. */
		double amount =
			floor(moved(traffic, turn.pass, begin_ns + uniform(&seed, 0, 0.04) * MS,
				    end_ns + uniform(&seed, 0, 0.04) * MS));
		double rate = amount / (double)(end_ns - begin_ns);

		rotation_observe(rotation, turn.pass, amount, end_ns - begin_ns);
		estimator_add(estimators[turn.pass], begin_ns, end_ns, &rate);
		score->turns++;
		now_ns = end_ns;
		if (now_ns / interval_ns > period_ns / interval_ns) {
			score_period(score, estimators, traffic, period_ns, now_ns);
			period_ns = now_ns;
		}
	}
	for (size_t pass = 0; pass < PASSES; pass++)
		estimator_free(estimators[pass]);
	for (size_t i = 0; i < MASTERS; i++)
		arrfree(traffic[i].frames);
	rotation_free(rotation);
}

/* Bursts of 2 to 14 ms every 40 ms often end before the rhythm expects it. */
static void test_short_bursts_are_not_taken_for_sleep(void **state)
{
	struct master master = { 100, 40, 0.2, 0.75, .stretches = true };
	double estimated = 0, truth = 0;

	for (uint64_t run = 0; run < 40; run++) {
		uint64_t random = run;
		struct traffic traffic = make_traffic(master, 5, &random);
		struct estimator *estimator = estimator_new(1);
		struct estimate estimate;

		for (int64_t at_ns = 0; at_ns < 4990 * MS; at_ns += uniform(&random, 10, 30) * MS) {
			double rate =
				(moved_by(&traffic, at_ns + 2 * MS) - moved_by(&traffic, at_ns)) /
				(2 * MS);

			estimator_add(estimator, at_ns, at_ns + 2 * MS, &rate);
		}
		estimator_take(estimator, 5 * NS_PER_S, &estimate);
		estimated += estimate.total;
		truth += moved_by(&traffic, 5 * NS_PER_S) - moved_by(&traffic, 0);
		estimator_free(estimator);
		arrfree(traffic.frames);
	}
	assert_true(fabs(estimated / truth - 1) < 0.02);
}

static int compare_doubles(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}

static void test_scenario(void **state)
{
	const struct scenario *scenario = *state;
	const char *asked = getenv("ROTATION_RUNS");
	unsigned runs = asked ? strtoul(asked, NULL, 10) : 8;
	struct score score = { 0 };
	double error, covered, width;

	for (unsigned run = 0; run < runs; run++)
		simulate(scenario, run, &score);
	array_sort(score.widths, compare_doubles);
	error = 100 * score.error / score.truth;
	covered = 100.0 * score.covered / score.intervals;
	width = score.widths ? 100 * score.widths[arrlen(score.widths) / 2] : NAN;
	arrfree(score.widths);
	print_message("%-20s error %5.2f%%, of the total %5.2f%%, covered %5.1f%%, half-width "
		      "%4.1f%%, %.0f turns\n",
		      scenario->name, error, 100 * score.total_error / score.total_truth, covered,
		      width, (double)score.turns / runs);
	assert_true(error <= scenario->error_limit);
	assert_true(covered >= 90);
	assert_true(width <= scenario->width_limit);
}

int main(void)
{
	struct CMUnitTest tests[1 + ARRAY_SIZE(scenarios)] = { cmocka_unit_test(
		test_short_bursts_are_not_taken_for_sleep) };

	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
		tests[1 + i] = (struct CMUnitTest){ scenarios[i].name, test_scenario,
						    .initial_state = (void *)&scenarios[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
