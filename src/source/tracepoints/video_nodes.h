/*
 * Tracepoints name a video device only by its minor number. A list of nodes says which /dev/videoN
 * that is, and which driver it has: a line for each, with the minor, the node and, if there is one,
 * the driver, parted by blanks.
 */
#pragma once

#include "source/tracepoints/router.h"

/* Appends the list. It comes from sysfs alone, since opening a node may wake its device. */
void video_nodes_read(const struct root *root, struct buffer *list);
/* Adds the list to a layout, if there are any nodes. */
void video_nodes_store(const struct root *root, struct buffer *layout);
/* The list holds from the stream's watermark on. */
void video_nodes_tell(struct router *router, struct text list);
