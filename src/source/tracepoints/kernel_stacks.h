/* The stack that ftrace logs after an event, when the stacktrace option or trigger asks for it. */
#pragma once

#include "source/tracepoints/router.h"

#define KERNEL_STACK_EVENT "kernel_stack"

enum { KERNEL_STACK_MAX_DEPTH = 128 };

struct kernel_stack {
	size_t depth;
	struct kernel_frame {
		const struct function *function;
		uint64_t address;	  /* 0 if the trace does not give it */
	} frames[KERNEL_STACK_MAX_DEPTH]; /* the innermost first */
};

/* For "name+0x10/0x80 [module]" or any leading part of it, or "". NULL past the limit. */
const struct function *kernel_function(const struct outlet *outlet, struct text label);

static inline void kernel_stack_add(struct kernel_stack *stack, struct kernel_frame frame)
{
	if (frame.function && stack->depth < KERNEL_STACK_MAX_DEPTH)
		stack->frames[stack->depth++] = frame;
}

/* "schedule < do_nanosleep < ...", as a record's field. The text lives in `text`. */
struct field kernel_stack_field(const struct kernel_stack *stack, struct buffer *text);
/* For a stack taken at a switch. Kernels differ in how much of the tracer they leave in it. */
const struct stack *stack_without_tracer(const struct stack *stack);
/* For one taken at a switch. NULL if none of its functions has a name, or past the limit. */
const struct stack *kernel_stack_intern(const struct outlet *outlet,
					const struct kernel_stack *stack);
/* The stack, if any, followed a sched_switch, so it says where the hit's thread blocked. */
void kernel_stack_push(const struct router *router, const struct hit *hit,
		       const struct stack *stack);
