/* An estimator's state, and the sums over the cells of time that its observations stand for. */
#pragma once

#include "source/counting/estimate.h"
#include "source/counting/rhythm.h"

struct estimator {
	size_t counters;
	/* stb_ds arrays. An observation has the sum of its `counters` rates. */
	struct observation *observations;
	double *rates;
	bool *asleep;
	size_t settled; /* how many of the observations are in a sum already */
	int64_t settled_ns;

	bool rhythmic;
	struct rhythm rhythm;
	double (*shapes)[RHYTHM_MAX_TERMS];
	size_t observations_in_fit;
	size_t observations_since_fit;

	struct estimate *sums;
	int64_t observed_ns;
	uint32_t next_part;
	double *residuals; /* room for two observations */
};

/* Adds to the sums that part of the block which ends at `until_ns`, with its errors. */
void cells_add(struct estimator *estimator, int64_t begin_ns, int64_t end_ns, int64_t until_ns);
