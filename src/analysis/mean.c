#include <math.h>

#include "analysis/mean.h"
#include "base/student.h"

/* As Chan, Golub and LeVeque merge two sets. */
void mean_add(struct mean *mean, double value, double weight, double variance)
{
	double shift = mean->weight ? value - mean->sum / mean->weight : 0;

	if (weight <= 0)
		return;
	mean->squares +=
		variance * weight + shift * shift * mean->weight * weight / (mean->weight + weight);
	mean->sum += value * weight;
	mean->weight += weight;
	mean->count++;
}

double mean_value(const struct mean *mean)
{
	return mean->weight ? mean->sum / mean->weight : NAN;
}

double mean_variance(const struct mean *mean)
{
	return mean->weight ? mean->squares / mean->weight : NAN;
}

double mean_ci95(const struct mean *mean)
{
	double freedom = (double)mean->count - 1;

	return freedom >= 1 ? student_t95(freedom) * sqrt(mean_variance(mean) / freedom) : NAN;
}
