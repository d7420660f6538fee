/*
 * Android's main thread prepares a frame and hands it to RenderThread, which draws it. What the
 * main thread does after that is no part of the frame.
 */
#pragma once

#include "analysis/causes/lookback.h"

struct handover {
	struct owner renderer; /* its tid is PID_UNKNOWN if none was seen */
	int64_t time_ns;
};

/* The first time in the window at which the main thread woke its renderer. */
struct handover handover_in(const struct lookback *lookback, struct owner main,
			    struct range window);
