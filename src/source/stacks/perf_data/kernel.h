/* The kernel that a perf.data was recorded on. Start from { features, roots, room }. */
#pragma once

#include "source/stacks/perf_data/features.h"

struct file_kernel {
	struct perf_features *features;
	const char *const *roots; /* as for elf_file_find() */
	struct elf_room room;
	struct kernel_module *modules; /* by address */

	/* The kernel itself. */
	bool mapped;
	uint64_t start;
	uint64_t size;
	uint64_t anchor; /* where its _text or _stext was; or 0 */
	bool anchor_is_stext;

	/* Its symbols, which are looked for when first needed, and how far they have moved. */
	bool searched;
	struct kallsyms kallsyms;
	struct elf_file *table;
	uint64_t shift;
	bool lacks_names; /* set by that search */

	struct buffer label;
};

void file_kernel_free(struct file_kernel *kernel);
void file_kernel_map(struct file_kernel *kernel, const struct perf_mapping *mapping);
/* As ENTRY_KERNEL_LOCATION has it. Valid until the next call. */
struct text file_kernel_label(struct file_kernel *kernel, uint64_t address);
