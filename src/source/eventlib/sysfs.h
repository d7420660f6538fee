/* The files of a running Tegra kernel: a folder for each provider, with its ring and schema. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/root.h"
#include "catalog/provider.h"

#define EVENTLIB_SYSFS "/sys/kernel/eventlib"
#define EVENTLIB_SELF_TEST "test"

/* For paths_free(). */
char **sysfs_provider_names(const struct root *root);
int sysfs_open_events(const struct root *root, const char *name, struct stat *file);
/* `schema` is left holding the text, if there is one. */
struct provider *sysfs_read_schema(const struct root *root, const char *name, struct buffer *schema,
				   struct error *error);
/* The rate of this machine's counter, if the rings are this machine's; or else 0. */
uint64_t sysfs_tick_rate(const struct root *root);
