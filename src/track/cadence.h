/*
 * The rhythm of a display's flips. Everything is in vblanks: a cadence of 2.5 is a 24 fps film on a
 * 60 Hz display, whose flips come 2 and 3 vblanks apart in turn.
 */
#pragma once

#include "base/util.h"

enum { CADENCE_MAX_INTERVALS = 256 };

/* The mean interval between healthy flips, or NAN if they keep no steady cadence. */
double cadence_find(const uint32_t *intervals, size_t count);
/* How many more flips the cadence has room for within one interval. */
uint32_t cadence_room(double cadence, uint32_t interval);

struct cadence_break {
	uint32_t room;
	size_t early;	 /* flips that follow it early, as frames do that have been waiting */
	uint32_t missed; /* flips that are still missing after those */
};

/* What the interval at `index` has cost; nothing unless it has room for more flips. */
struct cadence_break cadence_break(double cadence, const uint32_t *intervals, size_t count,
				   size_t index);
