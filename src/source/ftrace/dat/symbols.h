/*
 * Names the addresses in a trace.dat's stacks. The kernel's symbols take megabytes, so they are
 * read only when a stack turns up, and a capture gets only the names that are used.
 */
#pragma once

#include "source/ftrace/dat/file.h"
#include "source/ftrace/pages/formats.h"
#include "source/ftrace/pages/recent_stacks.h"
#include "symbols/kallsyms.h"

struct dat_symbols {
	struct dat_file *file;
	struct formats formats;
	struct format *stack_format; /* NULL if there is nothing to name */
	uint16_t stack_id;
	bool loaded;
	struct kallsyms kallsyms;
	struct recent_stacks named; /* for which instance */
	struct told_caller *told;
};

void dat_symbols_open(struct dat_symbols *symbols, struct dat_file *file);
void dat_symbols_close(struct dat_symbols *symbols);
/* Appends the lines of PAGE_CALLERS that the instance needs for this page, and has not had. */
void dat_symbols_name(struct dat_symbols *symbols, const struct dat_instance *instance,
		      struct text bytes, struct buffer *lines);
