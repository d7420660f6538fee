/* Descriptions of Mali GPUs: Arm's libGPUCounters database, and what our own form shares with it.
 */
#pragma once

#include "catalog/mali.h"
#include "dialect/xml_file.h"

/* Each takes the top element of one kind of file. */
void mali_counters_load(struct description *file, const struct element *list);
void mali_layout_load(struct description *file, const struct element *layout);
void mali_products_load(struct description *file, const struct element *list);

/* Reports a word that cannot be right, or else adds it. Its index and shift are given apart. */
void mali_describe_word(struct description *file, unsigned line, struct mali_word word,
			uint64_t index, uint64_t shift);

/* Reports what keeps an item from being measured on the first such GPU of its `compat`. */
void mali_lint(const struct catalog *catalog, const struct item *item,
	       struct diagnostics *diagnostics);
