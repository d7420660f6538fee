#pragma once

#include "analysis/report.h"

enum { TRAFFIC_READS = 1 << 0, TRAFFIC_WRITES = 1 << 1 };

/* Which of a master's bytes the series counts; 0 if it is no master's traffic. */
unsigned traffic_ways(const struct series *series);
/* Sums the report's bandwidth counters up by bus master. */
void traffic_report(struct report *report);
