/* The running kernel's symbols, which are read again when its modules change. */
#pragma once

#include "source/stacks/loader.h"
#include "symbols/kallsyms.h"

#define KALLSYMS_HIDDEN "the kernel hides the addresses of its functions, or has no list of them"
#define KALLSYMS_REMEDY "run as root, with kernel.kptr_restrict below 2 and CONFIG_KALLSYMS"

struct kernel_symbols {
	struct kallsyms kallsyms;
	uint32_t modules; /* a checksum of their names and addresses */
	struct job *job;
	int64_t checked_ns;
};

/* Takes a tenth of a second or more, so it belongs before the start. */
void kernel_symbols_load(struct kernel_symbols *symbols);
void kernel_symbols_free(struct kernel_symbols *symbols);
/* Call it often. Names that were found before are invalid afterwards. */
void kernel_symbols_refresh(struct kernel_symbols *symbols, struct loader *loader, int64_t now_ns);
/* Whether loading would give any, which is quicker to tell. */
bool kernel_symbols_are_shown(void);
