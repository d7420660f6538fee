/* What can be measured here, by asking every source. */
#pragma once

#include "catalog/catalog.h"
#include "source/source.h"

/* Lets each source add what it finds to the catalog. */
int survey_sources(const struct context *context, struct error *error);
/* The same, less the source of that name. */
int survey_sources_except(const struct context *context, const char *name, struct error *error);
/* Leaves each of these items available, or with a reason. Only their sources are probed. */
void survey_settle(const struct context *context, struct item **items);
