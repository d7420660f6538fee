/* Finds the board's Mali GPU, and tells which one it is. */
#pragma once

#include "source/mali_gpu/device.h"

/* Opens nothing, since that may wake the GPU. */
bool mali_is_present(const struct root *root);
/* Adds the built-in items and layouts to the catalog. */
int mali_load_builtins(struct catalog *catalog, struct error *error);

/* A GPU whose layout is in the catalog; or NULL, with the cause in `probe`. */
struct mali_device *mali_open(const struct context *context, struct probe *probe);
void mali_close(struct mali_device *device);
/* Whether it will count. `settings` is NULL for a probe, which changes nothing. */
bool mali_prepare(const struct mali_device *device, const struct root *root,
		  struct settings *settings, bool enable, struct probe *probe);
