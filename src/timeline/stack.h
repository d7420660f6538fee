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

/* Where a thread was found running. */
struct stack_sample {
	const struct stack *stack;
	int64_t weight_ns; /* the running time that it stands for, or TIME_UNKNOWN */
	int32_t cpu;	   /* or -1 */
};
