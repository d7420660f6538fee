/* What a board file says about the installed memory, which the hardware does not report. */
#pragma once

#include "catalog/catalog.h"

/* The bytes per second that its bus can carry; 0 if unknown. */
static inline double *catalog_memory_peak(struct catalog *catalog)
{
	return catalog_section(catalog, "memory", sizeof(double), NULL);
}
