/* What the running system can give of stacks. Samples are always its own, even under --root. */
#pragma once

#include "source/stacks/rings.h"

#if defined(__aarch64__) || defined(__arm__)
#define SYSTEM_IS_ARM true
#else
#define SYSTEM_IS_ARM false
#endif

#define NO_WAKERS_NOTE                                                                             \
	"without ftrace, threads' states come from perf events, which do not say who woke them"

/* Says in `probe` what stands in the way of the plan, if anything does. */
int system_check(struct rings_plan plan, struct probe *probe);
/* Whether its switch records tell a preemption from a sleep. */
bool system_marks_preemption(void);

void stacks_probe(const struct context *context, struct probe *probe);
void stacks_probe_clues(const struct context *context, struct probe clues[CLUE_KINDS]);
