/* The counters that compete for one PMU, packed into as few groups as it allows. */
#pragma once

#include "source/perf/group.h"
#include "source/perf/request.h"

struct group_set {
	const struct pmu *pmu;
	struct group *groups; /* stb_ds array; more than one must take turns */
	bool comparable; /* all count one quantity, such as the bandwidth of different masters */
};

/*
 * Opens every counter, and describes the groups and the requested series in the layout. `sets`
 * becomes an stb_ds array, to be closed also after a failure.
 */
int group_sets_open(struct group_set **sets, const struct requests *requests,
		    struct counts_layout *layout, struct error *error);
void group_sets_close(struct group_set *sets);
