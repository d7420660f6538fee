/*
 * No tracepoint tells that a cgroup has run out of its quota of CPU time, so a live trace lists
 * those that have. Each has a line "cgroup QUOTA_US PERIOD_US PATH", then its threads' ids, a line
 * each.
 */
#pragma once

#include "source/tracepoints/router.h"

enum { QUOTAS_MAX_THREADS = 4096 };

/* The list holds for the hits that are still to come, until the next one. */
void quotas_tell(struct router *router, struct text list);
