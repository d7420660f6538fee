/* Threads block in the same few places again and again, so most stacks need no second look. */
#pragma once

#include "base/buffer.h"

enum { RECENT_STACKS = 512 };

/* Start from { 0 }. */
struct recent_stacks {
	struct recent_stack {
		struct buffer callers;
		const void *value;
	} slots[RECENT_STACKS];
};

/* What the user has noted for the kernel_stack event's callers; NULL if they are new. */
const void **recent_stacks_find(struct recent_stacks *stacks, struct text event);
void recent_stacks_forget(struct recent_stacks *stacks);
void recent_stacks_free(struct recent_stacks *stacks);
