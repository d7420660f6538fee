/* What a perf pmu-events file needs from the tree around it: arch/ARCH/[VENDOR/]MODEL/[sys/]. */
#pragma once

#include "dialect/description.h"

struct perf_tree;

/* The tree whose mapfile.csv lies above `folder`; or else the directory that the user named. */
const struct perf_tree *perf_tree_find(struct description *file, const char *folder);
/* Whether the folder has the mapfile, and so the standard definitions. */
bool perf_tree_is_top(const struct perf_tree *tree, const char *folder);
/* The entry that an ArchStdEvent names, ignoring case, or NULL. */
json_t *perf_tree_standard(const struct perf_tree *tree, const char *name);
const char *perf_tree_nearest_standard(const struct perf_tree *tree, const char *name);
/* The ids of the CPUs that the folder describes, NULL-terminated; NULL if it is not tied to any. */
const char *const *perf_tree_cpus(const struct perf_tree *tree, const char *folder,
				  struct arena *arena);

/* Lints a mapfile.csv. Its rows are read when a file below it needs them. */
void perf_mapfile_load(struct description *file);
void perf_events_load(struct description *file);
