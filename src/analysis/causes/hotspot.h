/* Finds the function whose time grew, from a thread's samples. */
#pragma once

#include "analysis/causes/baseline.h"

/*
 * Gives the link a stack and a place, if there are enough samples in the stretches. `usual`, which
 * may be NULL, counts `frames` times against them.
 */
void hotspot_find(const struct scene *scene, const struct stretch *stretches, size_t count,
		  const struct usual *usual, double frames, struct link *link);
size_t hotspot_sample_count(const struct scene *scene, int64_t tid, struct range range);
