/* A board file's "faults": what lines of the kernel log, and tags of camera firmware, mean. */
#pragma once

#include "base/error.h"
#include "catalog/catalog.h"
#include "catalog/fault_kind.h"

/* Loads the built-in ones. The lookups give NULL for what is no fault. */
int catalog_load_faults(struct catalog *catalog, struct error *error);
const struct fault_kind *catalog_logged_fault(const struct catalog *catalog, struct text message);
const struct fault_kind *catalog_tagged_fault(const struct catalog *catalog, struct text tag,
					      uint64_t data);
