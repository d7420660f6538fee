/*
 * Names for a perf.data's addresses: from the file itself, or else from a binary whose build id
 * proves it to be the one that ran.
 */
#pragma once

#include "source/stacks/encoder.h"
#include "source/stacks/perf_data/features.h"

struct file_symbols;

/* `symfs` may be NULL. The memory of the symbols is counted in `objects`. */
struct file_symbols *file_symbols_new(struct perf_features *features, struct objects *objects,
				      const char *symfs);
void file_symbols_free(struct file_symbols *symbols);
struct symbol_finder *file_symbols_finder(struct file_symbols *symbols);

/* The kernel's own code, or a module's. */
void file_symbols_map_kernel(struct file_symbols *symbols, const struct perf_mapping *mapping);
/* What has stayed without names and what would give them, as an stb_ds array of new strings. */
char **file_symbols_notes(const struct file_symbols *symbols);
