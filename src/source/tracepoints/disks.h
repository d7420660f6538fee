/* Traces know a disk by its numbers. A list of lines such as "179:0 mmcblk0" gives its name. */
#pragma once

#include "source/tracepoints/router.h"

/*
 * One in this many dirtied pages is recorded, by its place in the file. The first is left out, or
 * every small file would count as that many.
 */
enum { DIRTY_PAGE_STRIDE = 64 };
#define DIRTY_PAGE_FILTER "!(index & 63) && index != 0"

/* Adds the list of the disks under `root` to a layout, if there are any. */
void disks_store(const struct root *root, struct buffer *layout);
