/* One entry for each piece of hardware, from the best of the sources that measure it. */
#pragma once

#include "analysis/report.h"

/* Needs the report's engines and counters, which must not move afterwards. */
void loads_report(struct report *report);
