/*
 * Sums up the samples of one event that have one stack and one thread. The sums are handed on in
 * batches, so that memory is bounded: readers of profiles add up a stack that comes again.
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
	uint64_t weight;
};

/* Set the first three members. */
struct stack_counts {
	void (*write)(struct stack_counts *counts, const struct stack_count *batch, size_t size);
	bool by_id;	    /* keeps threads of one name apart */
	const char *wanted; /* the event's name, or NULL for the main one */

	struct consumer consumer;
	struct stack_count *batch; /* stb_ds map */
	uint64_t samples;
	const struct sampled_event *event; /* of those */
	const char **left_out;		   /* the names of some other events */
};

void stack_counts_begin(struct stack_counts *counts, struct pipeline *pipeline);
/* Writes the last batch. */
void stack_counts_end(struct stack_counts *counts);
void stack_counts_free(struct stack_counts *counts);
