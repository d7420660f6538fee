/* Which disk a thread waited for, and who else kept it busy. */
#pragma once

#include "analysis/causes/lookback.h"

/* The one that the thread used last, or else the only one in use; or NULL. */
const char *disk_used_by(const struct lookback *lookback, int64_t tid, struct range range);
/* The one that the thread queued a request to just before that time; or NULL. */
const char *disk_asked_by(const struct lookback *lookback, int64_t tid, int64_t time_ns);
struct rival rival_for_disk(const struct lookback *lookback, const char *disk,
			    const struct chain *chain);
/* Whether it is one of the kernel's threads that do the I/O of others. */
bool writes_for_others(struct owner thread);
