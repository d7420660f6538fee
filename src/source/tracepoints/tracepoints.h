/*
 * The tracepoints that are understood. To add some, write a translator and call it in
 * tracepoints.c. What is recorded by default is a matter apart: see recorded.h.
 */
#pragma once

#include "source/tracepoints/router.h"

/* A router for one stream, with every translator. */
struct router *tracepoints_open(const struct context *context, const struct outlet *outlet,
				struct text layout);
/* For importers: adds the names of the devices under --root, if that was given, to a layout. */
void tracepoints_store_devices(const struct context *context, struct buffer *layout);
