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

/* How many of the innermost frames are the tracer's own. Kernels differ in how many they skip. */
static size_t count_tracer_frames(const struct kernel_stack *stack)
{
	size_t count = 0;

	for (size_t i = 0; i < stack->depth; i++)
		if (same_string(stack->frames[i].function->name, "__schedule"))
			return i;
	while (count < stack->depth &&
	       strstr(empty_if_null(stack->frames[count].function->name), "trace_"))
		count++;
	return count;
}

void kernel_stack_push(const struct router *router, const struct hit *hit,
		       const struct kernel_stack *stack)
{
	size_t innermost = count_tracer_frames(stack);
	const struct stack *interned = NULL;
	bool named = false;

	for (size_t i = stack->depth; i-- > innermost;) {
		named |= stack->frames[i].function->name != NULL;
		interned = outlet_stack(router->outlet, interned, stack->frames[i].function);
		if (!interned)
			return;
	}
	if (named && hit->current.tid > 0)
		router_push(router, SYSTEM_STACK, hit)->stack =
			(struct seen_stack){ interned, true, TIME_UNKNOWN };
}
