#include "output/html/stacks.h"
#include "output/function_name.h"

/* Past this, what a track does in a new stack counts as done in none. */
enum { MAX_WEIGHTS = 50000 };

struct listed_function {
	const struct function *key;
};

struct listed_stack {
	const struct stack *key;
};

struct stack_weight {
	struct weight_key {
		const struct stack *stack;
		const char *event;
		size_t track;
	} key;
	uint64_t count;
	double weight;
};

void html_stacks_free(struct html_stacks *stacks)
{
	hmfree(stacks->stacks);
	hmfree(stacks->functions);
	hmfree(stacks->profile);
}

size_t html_stack_number(struct html_stacks *stacks, const struct stack *stack)
{
	const struct stack **unlisted = NULL;

	for (const struct stack *call = stack; call && hmgeti(stacks->stacks, call) < 0;
	     call = call->caller)
		arrput(unlisted, call);
	while (arrlen(unlisted)) {
		struct listed_stack listed = { arrpop(unlisted) };

		hmputs(stacks->stacks, listed);
		hmputs(stacks->functions, (struct listed_function){ listed.key->function });
	}
	arrfree(unlisted);
	return hmgeti(stacks->stacks, stack) + 1;
}

void html_stacks_weigh(struct html_stacks *stacks, size_t track, const char *event,
		       const struct stack *stack, double weight)
{
	struct weight_key key = { stack, event, track };
	struct stack_weight *sum = hmgetp_null(stacks->profile, key);

	if (!sum) {
		key.stack = hmlen(stacks->profile) < MAX_WEIGHTS ? stack : NULL;
		if (hmgeti(stacks->profile, key) < 0)
			hmputs(stacks->profile, (struct stack_weight){ key });
		sum = hmgetp(stacks->profile, key);
	}
	sum->count++;
	sum->weight += weight;
}

static void put_functions(const struct html_stacks *stacks, struct json_out *json)
{
	struct buffer name = { 0 };

	put_array(json, "functions");
	for (ptrdiff_t i = 0; i < hmlen(stacks->functions); i++) {
		const struct function *function = stacks->functions[i].key;

		name.size = 0;
		put_function_name(&name, function);
		put_array(json, NULL);
		put_text(json, NULL, buffer_text(&name));
		put_string(json, NULL, function->object);
		put_bool(json, NULL, function->in_kernel);
		end_array(json);
	}
	end_array(json);
	buffer_free(&name);
}

void html_stacks_write(struct html_stacks *stacks, bool with_profile, struct json_out *json)
{
	put_array(json, "profile");
	for (ptrdiff_t i = 0; with_profile && i < hmlen(stacks->profile); i++) {
		put_array(json, NULL);
		put_unsigned(json, NULL, stacks->profile[i].key.track);
		put_unsigned(json, NULL, html_stack_number(stacks, stacks->profile[i].key.stack));
		put_string(json, NULL, stacks->profile[i].key.event);
		put_unsigned(json, NULL, stacks->profile[i].count);
		put_real(json, NULL, stacks->profile[i].weight);
		end_array(json);
	}
	end_array(json);
	/* Pairs of a function, and of how far back the caller is, which packs well. */
	put_array(json, "stacks");
	for (ptrdiff_t i = 0; i < hmlen(stacks->stacks); i++) {
		const struct stack *stack = stacks->stacks[i].key;

		put_signed(json, NULL, hmgeti(stacks->functions, stack->function));
		put_signed(json, NULL,
			   stack->caller ? i - hmgeti(stacks->stacks, stack->caller) : 0);
	}
	end_array(json);
	put_functions(stacks, json);
}
