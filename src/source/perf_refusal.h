#pragma once

#include "source/source.h"

/* Explains an errno of perf_event_open that any event would have met. Returns false for another. */
bool perf_explain_refusal(const struct root *root, int cause, struct probe *probe);
