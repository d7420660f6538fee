/* Which of the catalog's items this GPU can measure. */
#pragma once

#include "catalog/mali.h"

/* Adds each word under gator's name for it. Marks every item as available, or says why not. */
void mali_mark_items(struct catalog *catalog, const struct mali_config *config);
