/* A weighted mean with its error bar, in one pass. Start from { 0 }. */
#pragma once

#include "base/util.h"

struct mean {
	uint64_t count;
	double weight;
	double sum;
	double squares; /* of the deviations from the mean, weighted */
};

/* Adds `weight` measurements whose own mean is `value` and whose variance is `variance`. */
void mean_add(struct mean *mean, double value, double weight, double variance);
/* Each is NAN if there is too little to tell. */
double mean_value(const struct mean *mean);
double mean_variance(const struct mean *mean);
/* The half-width of a 95 % interval, if what was added is independent. */
double mean_ci95(const struct mean *mean);
