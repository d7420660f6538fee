#include <zlib.h>

#include "base/embedded.h"

struct text embedded_read(const struct embedded_file *table, const char *name, struct arena *arena)
{
	uLongf size;
	Bytef *data;

	while (table->name && strcmp(table->name, name) != 0)
		table++;
	if (!table->name)
		return (struct text){ 0 };
	size = table->size;
	data = arena_alloc(arena, size);
	if (uncompress(data, &size, (const Bytef *)table->packed.data, table->packed.size) != Z_OK)
		out_of_memory();
	return (struct text){ (char *)data, size };
}
