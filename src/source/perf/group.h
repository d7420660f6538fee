/* Counters that the kernel schedules together, opened on each of their CPUs and summed. */
#pragma once

#include "source/counting/counts.h"
#include "source/perf/pmu.h"

/* Start from { 0 } and fill in `events`. */
struct group {
	struct pmu_event *events;      /* stb_ds array; the first leads */
	struct group_cpu *cpus;	       /* stb_ds array */
	struct counts_reading reading; /* the totals as of the last read */
	uint64_t *counts;
	uint64_t *buffer;
	bool enabled;
	int64_t overflow_ns; /* the longest that it may count without a read; 0 for no limit */
	int64_t read_ns;     /* when it was last read or enabled */
};

/*
 * `cpus` is a list such as "0-3,6"; those that are offline wait for group_revive(). On failure it
 * returns the errno, and the index of the event that was refused.
 */
int group_open(struct group *group, const char *cpus, size_t *refused);
void group_close(struct group *group);

/* Whether the hardware has room for it now. Opening checks only that it would fit alone. */
bool group_gets_scheduled(struct group *group);
void group_enable(struct group *group, bool enabled);
/* Updates `reading`. Returns how many CPUs have stopped counting, as one that goes offline does. */
unsigned group_read(struct group *group);
/* Opens it again on CPUs that have come back. Call it just after a read. */
void group_revive(struct group *group);
