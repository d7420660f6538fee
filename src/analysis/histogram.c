#include <math.h>

#include "analysis/histogram.h"

/* A bucket is 1/64 of its value wide, so its middle is within 0.8 % of all that it holds. */
enum { BUCKET_BITS = 6, BUCKETS = 1 << BUCKET_BITS };

/* Octave 0 holds 0 to 63 exactly; octave n holds 64 << (n - 1) and up, in steps of 1 << (n - 1). */
static double bucket_middle(size_t octave, size_t bucket)
{
	if (octave <= 1)
		return octave * BUCKETS + bucket;
	return ldexp(BUCKETS + bucket + 0.5, octave - 1);
}

static uint64_t *octave_of(struct histogram *histogram, size_t octave)
{
	uint64_t **buckets = array_slot(histogram->octaves, octave);

	if (!*buckets)
		*buckets = xcalloc(BUCKETS, sizeof(uint64_t));
	return *buckets;
}

void histogram_merge(struct histogram *into, const struct histogram *other)
{
	uint64_t count = into->mean.count + other->mean.count;

	if (!other->mean.count)
		return;
	for (size_t octave = 0; octave < arrlenu(other->octaves); octave++)
		for (size_t bucket = 0; other->octaves[octave] && bucket < BUCKETS; bucket++)
			octave_of(into, octave)[bucket] += other->octaves[octave][bucket];
	into->min = into->mean.count ? MIN(into->min, other->min) : other->min;
	into->max = MAX(into->max, other->max);
	mean_add(&into->mean, mean_value(&other->mean), other->mean.weight,
		 mean_variance(&other->mean));
	into->mean.count = count;
}

void histogram_add(struct histogram *histogram, int64_t ns)
{
	size_t octave;

	if (ns < 0)
		return;
	octave = ns < BUCKETS ? 0 : 64 - BUCKET_BITS - __builtin_clzll(ns);
	octave_of(histogram, octave)[(ns >> (octave ? octave - 1 : 0)) % BUCKETS]++;
	histogram->min = histogram->mean.count ? MIN(histogram->min, ns) : ns;
	histogram->max = MAX(histogram->max, ns);
	mean_add(&histogram->mean, ns, 1, 0);
}

/* By nearest rank. */
static double percentile(const struct histogram *histogram, unsigned percent)
{
	uint64_t rank = (histogram->mean.count * percent + 99) / 100, seen = 0;

	for (size_t octave = 0;
	     rank < histogram->mean.count && octave < arrlenu(histogram->octaves); octave++) {
		for (size_t bucket = 0; histogram->octaves[octave] && bucket < BUCKETS; bucket++) {
			seen += histogram->octaves[octave][bucket];
			if (seen >= rank)
				return fmin(fmax(bucket_middle(octave, bucket), histogram->min),
					    histogram->max);
		}
	}
	return histogram->max;
}

struct stats histogram_stats(const struct histogram *histogram)
{
	if (!histogram->mean.count)
		return (struct stats){ 0, NAN, NAN, NAN, NAN, NAN, NAN };
	return (struct stats){
		.count = histogram->mean.count,
		.mean = floor(mean_value(&histogram->mean)),
		.ci95 = mean_ci95(&histogram->mean),
		.p50 = percentile(histogram, 50),
		.p95 = percentile(histogram, 95),
		.p99 = percentile(histogram, 99),
		.max = histogram->max,
	};
}

uint64_t histogram_count_above(const struct histogram *histogram, double ns)
{
	uint64_t count = 0;

	for (size_t octave = 0; octave < arrlenu(histogram->octaves); octave++)
		for (size_t bucket = 0; histogram->octaves[octave] && bucket < BUCKETS; bucket++)
			if (bucket_middle(octave, bucket) > ns)
				count += histogram->octaves[octave][bucket];
	return count;
}

void histogram_free(struct histogram *histogram)
{
	array_each(octave, histogram->octaves)
		free(*octave);
	arrfree(histogram->octaves);
	*histogram = (struct histogram){ 0 };
}
