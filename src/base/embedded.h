/* Files that the build compiles into the program. */
#pragma once

#include "base/text.h"

struct embedded_file {
	const char *name; /* without its folder; NULL ends a table */
	struct text contents;
};

extern const struct embedded_file embedded_data[]; /* data/ */
extern const struct embedded_file embedded_web[];  /* web/ */

/* Empty if there is no such file. */
static inline struct text embedded_find(const struct embedded_file *table, const char *name)
{
	while (table->name && strcmp(table->name, name) != 0)
		table++;
	return table->contents;
}
