/* Sentences on what the inputs held, so that a thin report is never left unexplained. */
#pragma once

#include "analysis/report.h"

/* Each is for the caller to free, and NULL if there is nothing to say. */
char *events_used(const struct report *report);
char *events_not_used(const struct report *report);
/* What to record next time. */
char *advice_for_empty_report(const struct report *report);
