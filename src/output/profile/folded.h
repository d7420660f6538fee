/* Folded stacks, as flame-graph tools read them: "thread;outermost;...;innermost samples". */
#pragma once

#include "output/encode/writer.h"
#include "output/profile/stack_counts.h"

struct folded {
	struct stack_counts counts;
	struct writer *writer;
};

/* `event` is NULL for the main one. */
void folded_begin(struct folded *folded, struct pipeline *pipeline, const char *event,
		  struct writer *writer);
void folded_end(struct folded *folded);
