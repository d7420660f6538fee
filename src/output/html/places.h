/* The times around which a long capture's page is worth most. */
#pragma once

#include "analysis/report.h"

/* An stb_ds array, in order and never empty, for the caller to free. */
int64_t *html_places(const struct report *report);
