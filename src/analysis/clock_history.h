/* What the clocks of CPUs and engines, and their limits, stood at. Start from { 0 }. */
#pragma once

#include "timeline/event.h"

/* One level over time. Series that differ only in their governor share it. */
struct clock_track {
	const struct series *series; /* the first */
	struct clock_step {
		int64_t time_ns;
		double value; /* until the next step; NAN if unknown */
		const struct series *series;
	} * steps;
	int64_t read_ns; /* the latest reading */
	bool forgot;	 /* its earliest steps */
};

struct clock_history {
	struct clock_track *tracks;
	struct {
		struct clock_key {
			const char *name;
			const char *labels[SERIES_MAX_LABELS];
		} key;
		size_t value;
	} * track_numbers;
	size_t step_count;
};

/* A level over a stretch of time. */
struct clock_reading {
	double mean; /* NAN if nothing is known of that time */
	bool varied;
	const struct series *series; /* that the stretch ended with */
};

void clock_history_add(struct clock_history *history, const struct event *event);
void clock_history_free(struct clock_history *history);

struct clock_reading clock_track_read(const struct clock_track *track, int64_t begin_ns,
				      int64_t end_ns);
/* The level at which it spent the most time, of those above `floor`; NAN if it had none. */
double clock_track_usual(const struct clock_track *track, double floor);
