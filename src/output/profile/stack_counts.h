/*
 * Sums up the samples that have one stack and one thread. The sums are handed on in batches, so
 * that memory is bounded: readers of profiles add up a stack that comes again.
 */
#pragma once

#include "pipeline/pipeline.h"

struct stack_count {
	struct stack_key {
		const struct stack *stack;
		const char *thread; /* its name, or NULL */
		int64_t pid;	    /* both are PID_UNKNOWN unless `by_id` */
		int64_t tid;
	} key;
	uint64_t samples;
	int64_t weight_ns; /* TIME_UNKNOWN if any sample's is */
};

/* Set the first two members. */
struct stack_counts {
	void (*write)(struct stack_counts *counts, const struct stack_count *batch, size_t size);
	bool by_id; /* keeps threads of one name apart */

	struct consumer consumer;
	struct stack_count *batch; /* stb_ds map */
	uint64_t samples;
};

void stack_counts_begin(struct stack_counts *counts, struct pipeline *pipeline);
/* Writes the last batch. */
void stack_counts_end(struct stack_counts *counts);
