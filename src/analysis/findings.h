/* Puts what went wrong into words. Repeats of one cause are one finding. */
#pragma once

#include "analysis/report.h"

/* From the report's frame streams and critical paths. */
void findings_explain(struct report *report);
void findings_rank(struct report *report);
