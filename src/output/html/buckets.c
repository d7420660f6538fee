#include <math.h>

#include "output/html/buckets.h"

/* More than a chart can show. */
enum { DIGITS = 5 };

struct buckets buckets_new(int64_t from_ns, int64_t to_ns, size_t count)
{
	return (struct buckets){ from_ns, (to_ns - from_ns) / (int64_t)count + 1, count,
				 xcalloc(count, BUCKET_FIGURES * sizeof(double)) };
}

void buckets_free(struct buckets *buckets)
{
	free(buckets->figures);
}

static size_t index_at(const struct buckets *buckets, int64_t time_ns)
{
	return MIN((MAX(time_ns, buckets->from_ns) - buckets->from_ns) / buckets->length_ns,
		   (int64_t)buckets->count - 1);
}

static double overlap_ns(const struct buckets *buckets, size_t index, int64_t begin_ns,
			 int64_t end_ns)
{
	int64_t from_ns = buckets->from_ns + (int64_t)index * buckets->length_ns;

	return MAX(MIN(end_ns, from_ns + buckets->length_ns) - MAX(begin_ns, from_ns), 0);
}

void buckets_count(struct buckets *buckets, size_t figure, int64_t time_ns, double count)
{
	buckets->figures[index_at(buckets, time_ns)][figure] += count;
}

void buckets_add_time(struct buckets *buckets, size_t figure, int64_t begin_ns, int64_t end_ns)
{
	for (size_t i = index_at(buckets, begin_ns), last = index_at(buckets, end_ns); i <= last;
	     i++)
		buckets->figures[i][figure] += overlap_ns(buckets, i, begin_ns, end_ns);
}

static void add_value(double *figures, double weight, double sum, double value)
{
	if (!weight)
		return;
	figures[VALUE_MIN] = figures[VALUE_WEIGHT] ? fmin(figures[VALUE_MIN], value) : value;
	figures[VALUE_MAX] = figures[VALUE_WEIGHT] ? fmax(figures[VALUE_MAX], value) : value;
	figures[VALUE_WEIGHT] += weight;
	figures[VALUE_SUM] += sum;
}

void buckets_add_value(struct buckets *buckets, int64_t begin_ns, int64_t end_ns, double value,
		       bool is_amount)
{
	size_t first = index_at(buckets, begin_ns), last = index_at(buckets, end_ns);
	double per_ns;

	if (begin_ns == end_ns) {
		add_value(buckets->figures[first], 1, value, value);
		return;
	}
	per_ns = is_amount ? value / (end_ns - begin_ns) : value;
	for (size_t i = first; i <= last; i++) {
		double weight = overlap_ns(buckets, i, begin_ns, end_ns);

		add_value(buckets->figures[i], weight, per_ns * weight,
			  is_amount ? per_ns * NS_PER_S : value);
	}
}

void buckets_write(const struct buckets *buckets, struct json_out *json)
{
	put_signed(json, "bucket_ns", buckets->length_ns);
	put_array(json, "buckets");
	for (size_t i = 0; i < buckets->count; i++) {
		for (size_t j = 0; j < BUCKET_FIGURES; j++) {
			double figure = buckets->figures[i][j];

			buffer_puts(json->buffer, i || j ? "," : "");
			buffer_put_real(json->buffer, isfinite(figure) ? figure : 0, DIGITS);
		}
	}
	end_array(json);
}
