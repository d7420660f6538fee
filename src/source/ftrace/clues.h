#pragma once

#include "source/source.h"

/* Which clues to causes the kernel's tracepoints can give. */
void ftrace_probe_clues(const struct context *context, struct probe clues[CLUE_KINDS]);
