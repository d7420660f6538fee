/* The system files that were used through a root, saved as a tree that --root can replay. */
#pragma once

#include "base/error.h"
#include "base/root.h"

struct bundle;

/*
 * `path` names a tar file, or a directory if it is one or ends in '/'. Until bundle_close(), it
 * observes `root`.
 */
struct bundle *bundle_open(const char *path, struct root *root, struct error *error);
bool bundle_is_standard_output(const struct bundle *bundle);
/* Saves what was observed, and `summary` as doctor.txt. Returns the number of files, or -1. */
int bundle_save(struct bundle *bundle, struct text summary, struct error *error);
void bundle_close(struct bundle *bundle);
