/* Reads stacks by the rules of board files: what a thread waits for, and whose code it is in. */
#pragma once

#include "catalog/catalog.h"
#include "timeline/cause.h"

enum { RECENT_MEANINGS = 1024 };

struct stack_meaning {
	enum link_kind kind; /* unknown if it might be anything */
	const char *detail;
	const struct function *function; /* that matched, or NULL */
};

/* Start from { catalog }, which may be NULL. */
struct stack_rules {
	struct catalog *catalog;
	bool loaded;
	struct function_facts *facts; /* by function id */
	struct known_meaning {
		const struct stack *stack;
		struct stack_meaning meaning;
	} meanings[RECENT_MEANINGS]; /* by stack id */
};

/* The stack may be NULL. */
struct stack_meaning stack_meaning(struct stack_rules *rules, const struct stack *stack);
/* Such as the entry of system calls, through which all kinds of work pass. */
bool is_kernel_plumbing(struct stack_rules *rules, const struct function *function);
/* Of a sleep: the program's function that led to it, or else the kernel's. */
struct code_place place_of_sleep(struct stack_rules *rules, const struct stack *stack);
/* Of the call `at`, which lies on the stack; or of its caller, if it is nameless plumbing. */
struct code_place place_of_call(struct stack_rules *rules, const struct stack *stack,
				const struct stack *at);
void stack_rules_free(struct stack_rules *rules);
