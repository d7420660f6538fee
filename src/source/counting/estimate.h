/* A total that was not all observed, with its error. */
#pragma once

enum { ESTIMATE_PARTS = 32 };

/*
 * The relative error that reading the counters adds at each turn. The variance of the observations
 * cannot show it.
 */
#define SYSTEMATIC_ERROR 0.01

struct estimate {
	double total;
	/*
	 * Independent parts of the total's error, each as large as one deviation. A pass's counters
	 * err together in each part, so the parts also give the error of a sum or ratio of totals.
	 */
	double errors[ESTIMATE_PARTS];
};
