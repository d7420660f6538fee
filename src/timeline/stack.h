/* Call stacks. Equal ones have equal addresses, and last as long as the pipeline. */
#pragma once

#include "base/util.h"

/* Code with a name, or else all of one file's code that has none. */
struct function {
	uint32_t id;	    /* from 0 */
	const char *name;   /* demangled; NULL if unknown */
	const char *object; /* the file's name with no folder, or a module's; NULL if unknown */
	bool in_kernel;
};

/* The innermost call, from which `caller` leads through the kernel's part, then the user's. */
struct stack {
	uint32_t id; /* from 0 */
	const struct function *function;
	const struct stack *caller; /* NULL for the outermost that is known */
};

enum weight_unit {
	WEIGHT_NS,
	WEIGHT_EVENTS,	/* such as cycles or page faults */
	WEIGHT_SAMPLES, /* the input does not say what a sample stands for, so each weighs 1 */
};

/* What made samples be taken. Those of different names do not add up. */
struct sampled_event {
	const char *name; /* interned */
	enum weight_unit unit;
	bool is_main;	   /* of its input: the one to show if only one is */
	bool follows_time; /* its samples tell where running time goes */
};

/* Where a thread was found running. */
struct stack_sample {
	const struct stack *stack;
	const struct sampled_event *event;
	uint64_t weight; /* how much of the event it stands for */
	int32_t cpu;	 /* or -1 */
};
