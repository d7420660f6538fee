#include <math.h>

#include "source/counting/rotation.h"

/* The number of turns that a pass's mean and variance are averaged over. */
#define MEMORY 48
/* After this many turns with a count of 0, an active pass becomes idle. */
#define PATIENCE 64
/* Idle passes share this much of the time, so that one which wakes is found. */
#define IDLE_SHARE 0.15
/* Their turns are short, since many short turns find a burst sooner than a few long ones. */
#define IDLE_LENGTH 0.5
/* A pass that has never counted anything keeps this much of its share with each further turn. */
#define FADING 0.85
/* This much of the active passes' time is shared evenly, whatever their variance. */
#define EVEN_SHARE 0.5
/*
 * The error of frames that differ in size falls with the number of them that are seen, not with the
 * time. So turns shrink until all active passes fit in this many whole turns, which is about a
 * frame.
 */
#define ROUND_LENGTH 4.0
/* When no pass varies by more than this, turns are longer, which is cheaper. */
#define STEADY_VARIATION 0.1
#define STEADY_LENGTH 4.0

struct pass {
	double due; /* in turns since the start */
	double mean;
	double variance;
	double need;	      /* of turns, compared with other active passes */
	double novelty;	      /* extra weight for a pass that has had few turns */
	uint32_t turns;	      /* up to MEMORY */
	uint32_t empty_turns; /* in a row */
	bool active;
};

struct rotation {
	int64_t turn_ns;
	double shortest; /* in turns */
	bool comparable;
	uint64_t random;
	double now;
	size_t count;
	struct pass passes[];
};

/* Between 0 and 1. */
static double draw(struct rotation *rotation)
{
	rotation->random = rotation->random * 6364136223846793005u + 1442695040888963407u;
	return (double)(rotation->random >> 11) * 0x1p-53;
}

struct rotation *rotation_new(size_t passes, int64_t turn_ns, int64_t shortest_ns, bool comparable,
			      uint64_t seed)
{
	struct rotation *rotation = xcalloc(1, sizeof(*rotation) + passes * sizeof(struct pass));

	*rotation = (struct rotation){ turn_ns, (double)shortest_ns / (double)turn_ns, comparable,
				       seed, .count = passes };
	for (size_t i = 0; i < passes; i++)
		rotation->passes[i] = (struct pass){ .due = draw(rotation) - 1, .novelty = 1 };
	return rotation;
}

void rotation_free(struct rotation *rotation)
{
	free(rotation);
}

struct census {
	double active;
	double need;
	bool steady;
};

static struct census take_census(const struct rotation *rotation)
{
	struct census census = { .steady = true };

	for (size_t i = 0; i < rotation->count; i++) {
		const struct pass *pass = &rotation->passes[i];
		double limit = STEADY_VARIATION * pass->mean;

		census.steady &=
			pass->turns >= 4 && (!pass->active || pass->variance <= limit * limit);
		if (pass->active) {
			census.active++;
			census.need += pass->need;
		}
	}
	return census;
}

/* A pass's weight when turns are chosen. The average active pass has 1. */
static double weight(const struct rotation *rotation, const struct census *census,
		     const struct pass *pass)
{
	double idle = (double)rotation->count - census->active;

	if (!pass->active) {
		double least = IDLE_SHARE / (1 - IDLE_SHARE) * MAX(census->active, 1) / idle;

		return fmin(fmax(least, pass->novelty), 1);
	}
	if (!rotation->comparable || census->steady || census->need <= 0)
		return 1;
	return EVEN_SHARE + (1 - EVEN_SHARE) * census->active * pass->need / census->need;
}

static double turn_length(const struct rotation *rotation, const struct census *census,
			  const struct pass *pass)
{
	if (!pass->active)
		return census->active ? IDLE_LENGTH : 1;
	if (census->steady)
		return STEADY_LENGTH;
	return fmax(rotation->shortest, fmin(ROUND_LENGTH / census->active, 1));
}

struct turn rotation_next(struct rotation *rotation)
{
	struct census census = take_census(rotation);
	struct pass *next = rotation->passes;
	double length;

	for (size_t i = 1; i < rotation->count; i++)
		if (rotation->passes[i].due < next->due)
			next = &rotation->passes[i];
	rotation->now = next->due;
	length = turn_length(rotation, &census, next);
	/*
	 * The wait is random, so that no frame rate can resonate with it. It is settled before the
	 * turn's outcome is known, which would otherwise bias the estimate.
	 */
	next->due += length * (0.5 + draw(rotation)) / weight(rotation, &census, next);
	length *= 0.75 + 0.5 * draw(rotation);
	return (struct turn){ next - rotation->passes,
			      (int64_t)(length * (double)rotation->turn_ns) };
}

void rotation_observe(struct rotation *rotation, size_t index, double amount, int64_t running_ns)
{
	struct pass *pass = &rotation->passes[index];
	double step, gain;

	if (running_ns <= 0)
		return;
	pass->turns += pass->turns < MEMORY;
	pass->novelty = pass->turns < MEMORY ? pass->novelty * FADING : 0;
	gain = 1.0 / pass->turns;
	step = amount / (double)running_ns - pass->mean;
	pass->mean += gain * step;
	pass->variance = (1 - gain) * (pass->variance + gain * step * step);
	/* Shares in this proportion minimise the sum of the errors. */
	pass->need = cbrt(pass->variance);

	pass->empty_turns = amount > 0 ? 0 : MIN(pass->empty_turns + 1, PATIENCE);
	if (amount > 0 && !pass->active)
		pass->due = MIN(pass->due, rotation->now + 0.5 + draw(rotation));
	pass->active = amount > 0 || (pass->active && pass->empty_turns < PATIENCE);
}
