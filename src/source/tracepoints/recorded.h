/* The tracepoints that are recorded by default. More are understood, when a trace has them. */
#pragma once

#include "catalog/catalog.h"

/*
 * Whether "system:event" is one. `available` lists the kernel's, a line each. `with_frames` says
 * that the board has a source of frames, whose losses are worth frequent events.
 */
bool tracepoint_is_recorded(const struct catalog *catalog, struct text name, struct text available,
			    bool with_frames);
/* The filter without which one of those is too frequent to record; or NULL. */
const char *tracepoint_filter(struct text name);
