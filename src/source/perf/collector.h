/* Reads perf's counters into a stream of counts, and rotates those that do not fit at once. */
#pragma once

#include "source/source.h"

int perf_collect(const struct context *context, struct selection *selection,
		 struct collector **collector, struct error *error);
