/* Which disk a thread waited for, and who else kept it busy. */
#pragma once

#include "analysis/causes/lookback.h"

/* The one that the thread used last, or else the only one in use; or NULL. */
const char *disk_used_by(const struct lookback *lookback, int64_t tid, struct range range);
struct rival rival_for_disk(const struct lookback *lookback, const char *disk,
			    const struct chain *chain);
