#include "source/ftrace/pages/recent_stacks.h"
#include "source/tracepoints/kernel_stacks.h"

/* The event's type, flags and thread come first, and the depth before the callers. */
enum { COMMON_SIZE = 8, MAX_SIZE = (1 + KERNEL_STACK_MAX_DEPTH) * sizeof(uint64_t) };

const void **recent_stacks_find(struct recent_stacks *stacks, struct text event)
{
	struct text callers = text_head(text_after(event, COMMON_SIZE), MAX_SIZE);
	struct recent_stack *slot =
		&stacks->slots[stbds_hash_bytes((void *)callers.data, callers.size, 0) %
			       RECENT_STACKS];

	if (!text_same(buffer_text(&slot->callers), callers)) {
		slot->callers.size = 0;
		buffer_put_text(&slot->callers, callers);
		slot->value = NULL;
	}
	return &slot->value;
}

void recent_stacks_forget(struct recent_stacks *stacks)
{
	for (size_t i = 0; i < RECENT_STACKS; i++)
		stacks->slots[i].value = NULL;
}

void recent_stacks_free(struct recent_stacks *stacks)
{
	for (size_t i = 0; i < RECENT_STACKS; i++)
		buffer_free(&stacks->slots[i].callers);
}
