/* Durations in bounded memory, with percentiles within 1 %. Start from { 0 }. */
#pragma once

#include "analysis/mean.h"
#include "analysis/report.h"

struct histogram {
	struct mean mean;
	int64_t min;
	int64_t max;
	uint64_t **octaves; /* stb_ds array; each is allocated when first used */
};

/* Ignores TIME_UNKNOWN. */
void histogram_add(struct histogram *histogram, int64_t ns);
struct stats histogram_stats(const struct histogram *histogram);
uint64_t histogram_count_above(const struct histogram *histogram, double ns);
void histogram_merge(struct histogram *into, const struct histogram *other);
void histogram_free(struct histogram *histogram);
