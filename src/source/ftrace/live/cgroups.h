/*
 * Watches the cgroups that have a quota of CPU time, in either version of the hierarchy. The tree
 * is read again only when inotify says that it has changed.
 */
#pragma once

#include "base/root.h"

struct cgroups {
	const struct root *root;
	const struct cgroup_files *files; /* NULL if they cannot be watched */
	int inotify_fd;
	bool changed;
	int64_t next_scan_ns;
	struct cgroup *list; /* stb_ds array; parents come first */
	struct buffer contents;
};

void cgroups_open(struct cgroups *cgroups, const struct root *root);
/* Also takes one that is all zeros. */
void cgroups_close(struct cgroups *cgroups);
/* Appends the list of source/tracepoints/quotas.h. Returns false if it is not known. */
bool cgroups_put_spent(struct cgroups *cgroups, int64_t now_ns, struct buffer *packet);
