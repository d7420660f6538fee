/* The nodes of DRM and accel devices. */
#pragma once

#include <sys/inotify.h>

#include "base/root.h"

/* An inotify descriptor for these events on any node; -1 if there is none, as in a copied tree. */
int nodes_watch(const struct root *root, uint32_t events);
/* Whether one has happened since the last call. */
bool nodes_take_events(int watch);
/* The device behind a process's descriptor. Leaves `name` alone if sysfs does not tell. */
void node_name_device(const struct root *root, uint32_t pid, uint32_t fd, char *name, size_t size);
