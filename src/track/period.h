/* Finds the period of a device among intervals that are whole multiples of it. */
#pragma once

#include "timeline/frame.h"

/* The time between two frames that were delivered one after the other. */
struct frame_interval {
	int64_t ns;	/* or TIME_UNKNOWN */
	uint32_t step;	/* of their numbers */
	bool over_loss; /* trace events are missing in it */
	bool damaged;	/* its second frame is flagged, so may be no frame at all */
	/* The driver was short of buffers, in a way that its numbers would not show. */
	bool starved;
	bool fed;	    /* it surely had enough */
	bool ran_out;	    /* it had none that it could use */
	int64_t starved_ns; /* or TIME_UNKNOWN */
	/* Nothing speaks against its numbers: they are known to count frames, or buffers lacked. */
	bool numbers_likely;
};

/* How the intervals sit on the grid of a period. */
struct frame_period {
	double ns;     /* NAN if the stream keeps no steady beat */
	double jitter; /* the mean distance from the grid, in periods */
	size_t count;  /* of the intervals that it rests on */
	bool proven;   /* it cannot be a multiple of the true period */
};

enum { PERIOD_MIN_INTERVALS = 8, PERIOD_MAX_INTERVALS = 64 };

/* The period near `guess_ns` if the intervals keep to it, else one of NAN. */
struct frame_period period_refine(const struct frame_interval *intervals, size_t count,
				  double guess_ns);
/* Likewise, with nothing to start from. */
struct frame_period period_find(const struct frame_interval *intervals, size_t count);
