/* Notices, off the sampling thread, when the files that some globs match come or go. */
#pragma once

#include "base/root.h"

struct lookout;

/* Takes over `globs`, an array for paths_free(). */
struct lookout *lookout_new(const struct root *root, char **globs);
void lookout_free(struct lookout *lookout);
/*
 * Whether it is time to look for new files. That is so twice for each change, since a driver makes
 * a device's files one by one.
 */
bool lookout_poll(struct lookout *lookout, int64_t now_ns);
