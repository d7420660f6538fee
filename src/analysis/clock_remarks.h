/* Adds to each finding how fast the CPU or engine that took the time was running. */
#pragma once

#include "analysis/clock_history.h"
#include "analysis/report.h"

/* The report's engines and findings must be filled in. */
void remark_on_clocks(const struct clock_history *history, struct report *report);
