/* The call stacks that a page refers to, and the profile of its whole run. Start from { 0 }. */
#pragma once

#include "output/encode/json.h"
#include "timeline/stack.h"

struct html_stacks {
	struct listed_stack *stacks;	   /* stb_ds map; each comes after its caller */
	struct listed_function *functions; /* stb_ds map */
	struct stack_weight *profile;	   /* stb_ds map */
};

void html_stacks_free(struct html_stacks *stacks);

/* The number by which the page knows a stack; 0 for NULL. */
size_t html_stack_number(struct html_stacks *stacks, const struct stack *stack);
/* Adds a sample of that event to a track's profile; or with none, time asleep. */
void html_stacks_weigh(struct html_stacks *stacks, size_t track, const char *event,
		       const struct stack *stack, double weight);

/* "functions", "stacks" and "profile", which is left empty unless it is wanted. */
void html_stacks_write(struct html_stacks *stacks, bool with_profile, struct json_out *json);
