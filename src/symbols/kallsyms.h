/* The kernel's symbols, as /proc/kallsyms lists them. Start from { 0 }. */
#pragma once

#include "base/buffer.h"

#define KALLSYMS_MAX_SIZE (64 * MIB)
/* The object of a function that is in no module, or in an unknown one. */
#define KERNEL_OBJECT "kernel"

struct kallsyms {
	struct kallsym *symbols; /* by address */
	struct buffer names;
	uint64_t text_address; /* of _text, or 0 */
	uint64_t stext_address;
};

/* Takes whole lines. Call kallsyms_sort() after the last. */
void kallsyms_add(struct kallsyms *kallsyms, struct text lines);
void kallsyms_sort(struct kallsyms *kallsyms);
/* Adds at most about `limit` bytes of a file, and sorts. */
void kallsyms_read(struct kallsyms *kallsyms, int fd, size_t limit);
void kallsyms_free(struct kallsyms *kallsyms);

/* "name" or "name [module]", for the function that holds the address; NULL if none does. */
const char *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address);
/* Splits such a label. What else a kernel prints in one, such as an offset, is left out. */
void kallsyms_split(struct text label, struct text *name, struct text *object);
