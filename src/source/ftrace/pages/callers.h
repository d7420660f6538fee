/* The addresses in kernel_stack events, and the names that a stream gives them. */
#pragma once

#include "source/ftrace/pages/formats.h"
#include "source/ftrace/pages/recent_stacks.h"
#include "source/tracepoints/kernel_stacks.h"

enum { MAX_CALLERS = 262144 };

/* Takes the event's addresses, the innermost first. Returns how many there are. */
size_t callers_read(const struct formats *formats, const struct format *format, struct text event,
		    uint64_t addresses[KERNEL_STACK_MAX_DEPTH]);

/* Start from { 0 }. */
struct caller_names {
	struct {
		uint64_t key;
		const struct function *value;
	} * by_address;
	struct recent_stacks interned; /* by these names */
};

/* Takes the lines of a PAGE_CALLERS packet. */
void caller_names_add(struct caller_names *names, const struct outlet *outlet, struct text lines);
void caller_names_free(struct caller_names *names);
/* An address that has no name gives a function that has none. NULL past the limit. */
const struct function *caller_names_find(struct caller_names *names, const struct outlet *outlet,
					 uint64_t address);
