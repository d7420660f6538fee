/* Opening one counter, and explaining why the kernel refused. */
#pragma once

#include "source/perf/pmu.h"

/* Checks that the event's modifiers mean something for counting. */
int access_check_modifiers(const struct pmu_event *event, struct error *error);

/*
 * Counts all that runs on one CPU. A leader, whose `leader_fd` is -1, starts disabled, and a read
 * of it gives the whole group. Returns a descriptor, or -1 with errno set.
 */
int access_open(const struct pmu_event *event, int cpu, int leader_fd);

/* The cause of that errno, and its remedy. */
void access_explain(const struct pmus *pmus, const struct pmu_event *event, int cause,
		    struct probe *probe);

/* Whether the kernel hands this PMU's events to that of the CPU. */
bool pmu_is_generic(const struct pmu *pmu);
size_t pmus_count_cores(const struct pmus *pmus);
