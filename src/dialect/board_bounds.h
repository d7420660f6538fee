/* A board file's "bounds": rules that tell what bounds a busy engine. */
#pragma once

#include "catalog/bounds.h"
#include "catalog/catalog.h"

/* An stb_ds array, with one for each source. */
const struct bound_method *catalog_bound_methods(const struct catalog *catalog);
/* NAN if the method has none of that name. */
double bound_threshold(const struct bound_method *method, const char *name);
