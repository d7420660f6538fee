/*
 * Walks from a thread that was late to what took the time. At each thread, the guilty share is the
 * one that most exceeds what is usual. If that is a wait for another thread, the walk goes on
 * there, in just the times of that wait.
 */
#pragma once

#include "analysis/causes/baseline.h"

struct walker {
	struct scene scene;
	const struct pace *pace;
	struct baseline *baseline;
};

/* By how much the guilty shares exceed what is usual. */
struct overrun {
	int64_t first_ns; /* that of the thread that was late */
	int64_t least_ns; /* of any link */
	bool saturated;	  /* the first thread hardly waited for work, so even its usual work is too
			     much */
};

struct overrun walk(struct walker *walker, struct owner thread, struct range window,
		    struct chain *chain);
