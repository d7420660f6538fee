/*
 * Estimates rotated amounts in slices of about 100 ms. It holds a block of turns back, so that each
 * slice gains from the turns on both sides of it.
 */
#pragma once

#include "source/counting/evaluator.h"

struct slicer;

/* `evaluators` has one for each series of the layout. */
struct slicer *slicer_new(struct counts_layout *layout, const struct evaluator *evaluators,
			  const struct outlet *outlet);
void slicer_free(struct slicer *slicer);

/* Forgets all that came before. */
void slicer_start(struct slicer *slicer, int64_t time_ns);
/* One turn of a group that rotates, as for estimator_add(). */
void slicer_add(struct slicer *slicer, size_t group, int64_t begin_ns, int64_t end_ns,
		const double *rates);
/* Emits the slices up to that time. */
void slicer_end_block(struct slicer *slicer, int64_t time_ns);
