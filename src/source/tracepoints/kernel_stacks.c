#include <inttypes.h>

#include "source/tracepoints/kernel_stacks.h"
#include "symbols/kallsyms.h"

const struct function *kernel_function(const struct outlet *outlet, struct text label)
{
	struct text name, object;

	kallsyms_split(label, &name, &object);
	return outlet_function(outlet, name, object, true);
}

struct field kernel_stack_field(const struct kernel_stack *stack, struct buffer *text)
{
	text->size = 0;
	for (size_t i = 0; i < stack->depth; i++) {
		const struct kernel_frame *frame = &stack->frames[i];

		buffer_puts(text, i ? " < " : "");
		if (frame->function->name || !frame->address)
			buffer_puts(text, frame->function->name ?: "?");
		else
			buffer_printf(text, "0x%" PRIx64, frame->address);
	}
	return field_text("stack", buffer_text(text));
}

const struct stack *stack_without_tracer(const struct stack *stack)
{
	const struct stack *scheduler = NULL;

	/* On arm64, perf gives it twice. */
	for (const struct stack *at = stack; at && at->function->in_kernel; at = at->caller) {
		if (same_string(at->function->name, "__schedule"))
			scheduler = at;
		else if (scheduler)
			break;
	}
	if (scheduler)
		return scheduler;
	while (stack && strstr(empty_if_null(stack->function->name), "trace_"))
		stack = stack->caller;
	return stack;
}

const struct stack *kernel_stack_intern(const struct outlet *outlet,
					const struct kernel_stack *stack)
{
	const struct stack *interned = NULL;
	bool named = false;

	for (size_t i = stack->depth; i-- > 0;) {
		named |= stack->frames[i].function->name != NULL;
		interned = outlet_stack(outlet, interned, stack->frames[i].function);
		if (!interned)
			return NULL;
	}
	return named ? stack_without_tracer(interned) : NULL;
}

void kernel_stack_push(const struct router *router, const struct hit *hit,
		       const struct stack *stack)
{
	if (stack && hit->current.tid > 0)
		router_push(router, SYSTEM_STACK, hit)->stack = (struct seen_stack){ stack, true };
}
