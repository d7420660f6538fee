/* perf's share of a selection, resolved down to the counters that each request needs. */
#pragma once

#include "source/counting/layout.h"
#include "source/perf/pmu.h"
#include "source/selection.h"

struct counter {
	struct pmu_event event;
	const char *name; /* as it was first asked for */
};

struct request {
	struct item item;		     /* how to name and scale it */
	const struct expression *expression; /* NULL for a plain event */
	struct counts_input *inputs;	     /* stb_ds array; these index `counters` */
	unsigned braces;		     /* those of one pair share a number; 0 outside any */
};

/* Start from { pmus }. Both lists are stb_ds arrays, with no repeats. */
struct requests {
	struct pmus *pmus;
	struct request *list;
	struct counter *counters;
};

/* Claims the terms that are perf's, also one that it then fails on. */
int requests_select(struct requests *requests, struct selection *selection, struct error *error);
void requests_free(struct requests *requests);
