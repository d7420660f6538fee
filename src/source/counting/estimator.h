/*
 * Estimates what the counters of one pass would have counted had they never left the hardware.
 * docs/ddr-bandwidth.md explains the method.
 */
#pragma once

#include "base/util.h"
#include "source/counting/estimate.h"

struct estimator;

struct estimator *estimator_new(size_t counters);
void estimator_free(struct estimator *estimator);

/* Begins a period, and forgets all that came before. */
void estimator_start(struct estimator *estimator, int64_t time_ns);
/* One turn's counts per nanosecond. Turns come in order; one that does not is ignored. */
void estimator_add(struct estimator *estimator, int64_t begin_ns, int64_t end_ns,
		   const double *rates);
/*
 * Ends the period and begins the next. Fills in an estimate per counter, and returns for how long
 * they were observed. If that is 0, the estimates mean nothing.
 */
int64_t estimator_take(struct estimator *estimator, int64_t time_ns, struct estimate *estimates);

/* Whether a turn that ends then would make it sum up those before, which ends their block. */
bool estimator_is_full(const struct estimator *estimator, int64_t end_ns);
/*
 * Like estimator_take(), for a part of the block that ends at `until_ns`, with all of the block to
 * go by. The parts' totals add up to the block's. After the last part, the next block begins.
 */
int64_t estimator_take_slice(struct estimator *estimator, int64_t begin_ns, int64_t end_ns,
			     int64_t until_ns, struct estimate *estimates);

/* Half the width of the 95 % interval around a total with these parts of error; or NAN. */
double estimate_ci95(double total, const double errors[ESTIMATE_PARTS]);
