/* What perf can count here, as items of the catalog. */
#pragma once

#include "source/perf/pmu.h"

/* Adds each PMU's events from sysfs, as "pmu/name/". */
void survey_add_events(struct pmus *pmus);
/* Marks every perf item as available, or says why it is not. */
void survey_mark(struct pmus *pmus);
/* Whether the whole system may be counted. */
void survey_probe(struct pmus *pmus, struct probe *probe);
