/* trace_printk() stores only its arguments, and the address of its format. Start from { 0 }. */
#pragma once

#include "base/buffer.h"

struct printk_formats {
	struct {
		uint64_t key;
		struct text value;
	} * by_address;
	size_t long_size;
};

/* Borrows the text of tracefs' printk_formats. */
void printk_formats_load(struct printk_formats *formats, struct text list, size_t long_size);
void printk_formats_free(struct printk_formats *formats);
/* Replaces the contents of `message`. Returns false if the format is not known. */
bool printk_expand(struct printk_formats *formats, uint64_t address, struct text arguments,
		   struct buffer *message);
