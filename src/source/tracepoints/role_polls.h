/*
 * A load that a driver reports at each poll, but not while its device sleeps. Each reading is given
 * the stretch that it covers, and the silences between them become readings of 0.
 */
#pragma once

#include "timeline/outlet.h"

/* Start from { series }. */
struct poll {
	const struct series *series;
	int64_t covered_ns; /* samples have been given up to here */
	bool polled;
	int64_t polled_ns;
	int64_t period_ns;     /* as the driver states it */
	int64_t usual_ns;      /* as it turned out; 0 until it is known */
	int64_t lost_until_ns; /* a silence says nothing before this */
};

/* `window_ns` is the driver's word on what the reading covers, in a unit that may not be ns. */
void poll_take(struct poll *poll, const struct outlet *outlet, int64_t time_ns,
	       struct sample sample, double period_ns, double window_ns);
/* Every poll up to this time has been taken. */
void poll_advance(struct poll *poll, const struct outlet *outlet, int64_t time_ns);
