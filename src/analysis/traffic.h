#pragma once

#include "analysis/report.h"

/* Sums the report's bandwidth counters up by bus master. */
void traffic_report(struct report *report);
