/* What a board file says of the memory that is fitted, which the hardware does not tell. */
#pragma once

#include "catalog/catalog.h"

/* The bytes per second that its bus can carry; 0 if unknown. */
static inline double *catalog_memory_peak(struct catalog *catalog)
{
	return catalog_section(catalog, "memory", sizeof(double), NULL);
}
