/* A track's whole time in buckets of equal length, which stand in for the marks that are not kept.
 */
#pragma once

#include "output/encode/json.h"

/* What each figure of a bucket holds. web/stored.d.ts has the same lists. */
enum { FRAMES_RECEIVED, FRAMES_DROPPED, FRAMES_LATE, FRAMES_DAMAGED };
enum { MARKS_COUNT, MARKS_BUSY_NS, MARKS_LOST };
enum { STATE_RUNNING_NS, STATE_RUNNABLE_NS, STATE_SLEEPING_NS, STATE_UNKNOWN_NS };
/* The weight is ns or moments. The sum is of amounts, or of levels times their weight. */
enum { VALUE_WEIGHT, VALUE_SUM, VALUE_MIN, VALUE_MAX };
enum { BUCKET_FIGURES = 4 };

struct buckets {
	int64_t from_ns;
	int64_t length_ns; /* of each */
	size_t count;
	double (*figures)[BUCKET_FIGURES];
};

struct buckets buckets_new(int64_t from_ns, int64_t to_ns, size_t count);
void buckets_free(struct buckets *buckets);

void buckets_count(struct buckets *buckets, size_t figure, int64_t time_ns, double count);
void buckets_add_time(struct buckets *buckets, size_t figure, int64_t begin_ns, int64_t end_ns);
/* A value of a moment, or of a stretch. The extremes of an amount over a stretch are rates. */
void buckets_add_value(struct buckets *buckets, int64_t begin_ns, int64_t end_ns, double value,
		       bool is_amount);

/* "bucket_ns" and "buckets". */
void buckets_write(const struct buckets *buckets, struct json_out *json);
