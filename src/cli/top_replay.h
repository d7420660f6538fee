/* top over files or a pipe. */
#pragma once

#include "cli/reading.h"
#include "cli/top_display.h"

/*
 * Returns after the files, or after `duration_ns` of them unless that is 0. On a terminal, with
 * no limit set, it returns when the user quits.
 */
int top_replay(struct top_display *display, struct reading *reading, int64_t duration_ns,
	       struct error *error);
