/* Files that the build compresses and compiles into the program. */
#pragma once

#include "base/arena.h"

struct embedded_file {
	const char *name; /* without its folder; NULL ends a table */
	/*
	 * For JSON files: the top-level object, with every value replaced by 0 except "compatible"
	 * and "for_*".
	 */
	struct text outline;
	struct text packed;
	size_t size;
};

extern const struct embedded_file embedded_data[]; /* data/ */
extern const struct embedded_file embedded_web[];  /* web/ */

/* Unpacks a file into the arena. Empty if there is no such file. */
struct text embedded_read(const struct embedded_file *table, const char *name, struct arena *arena);
