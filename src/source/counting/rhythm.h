/*
 * Finds the period with which a rate repeats, such as a frame rate, from short observations of it.
 * The shape of one period is a Fourier series, which then says what happened between the
 * observations.
 */
#pragma once

#include "base/util.h"

#define RHYTHM_MAX_SPAN_NS (8 * NS_PER_S)

enum { RHYTHM_MAX_HARMONICS = 16, RHYTHM_MAX_TERMS = 1 + 2 * RHYTHM_MAX_HARMONICS };

struct observation {
	int64_t begin_ns;
	int64_t end_ns; /* later than the begin */
	double rate;
};

struct rhythm {
	double hz;
	int64_t origin_ns;
	size_t terms;
	double freedom; /* the degrees of freedom that the fit uses */
	double shape[RHYTHM_MAX_TERMS];
	/* Cholesky factor of the normal equations. */
	double factor[RHYTHM_MAX_TERMS][RHYTHM_MAX_TERMS];
};

/*
 * The observations are in order, and span at most RHYTHM_MAX_SPAN_NS. Returns false unless a period
 * explains them better than chance would.
 */
bool rhythm_find(struct rhythm *rhythm, const struct observation *observations, size_t count);

/* Each term's mean over a stretch. Weighted by a shape, they give the mean rate there. */
void rhythm_terms(const struct rhythm *rhythm, int64_t begin_ns, int64_t end_ns, double *terms);
double rhythm_rate(const struct rhythm *rhythm, const double *shape, const double *terms);

/* For another rate seen in the same observations: turns the sums of term times rate into its shape.
 */
void rhythm_solve(const struct rhythm *rhythm, double *sums);
