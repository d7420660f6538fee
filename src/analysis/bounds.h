/* Says what bounds a busy engine, by the rules that board files give for its counters. */
#pragma once

#include "analysis/report.h"
#include "catalog/catalog.h"

/* From the report's counters. It also adds to each finding whose cause is such an engine. */
void bounds_report(struct catalog *catalog, struct report *report);
