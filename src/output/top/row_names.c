#include "output/top/row_names.h"

/* The last label is the finest: a queue or a region rather than its device. */
static const char *finest_label(const struct row *row)
{
	const char *value = NULL;

	for (size_t i = 0; i < SERIES_MAX_LABELS && row->series->labels[i].key; i++)
		value = row->series->labels[i].value;
	return value;
}

static const char *device_or_name(const struct row *row)
{
	const char *device = series_label(row->series, "device");

	return device && device != finest_label(row) ? device : row->series->name;
}

/* For a platform device such as "fdbd0000.rkvenc-core", the address alone is enough. */
static int brief_size(const char *qualifier)
{
	size_t address_size = strspn(qualifier, "0123456789abcdef");

	return address_size >= 6 && qualifier[address_size] == '.' ? address_size
								   : strlen(qualifier);
}

static void qualify_namesakes(struct arena *arena, struct row *rows,
			      const char *(*qualifier)(const struct row *row))
{
	struct {
		const char *key;
		size_t value;
	} *counts = NULL;

	array_each(row, rows) {
		size_t count = shget(counts, row->name);

		shput(counts, row->name, count + 1);
	}
	array_each(row, rows) {
		const char *added = row->series ? qualifier(row) : NULL;

		if (added && shget(counts, row->name) > 1)
			row->name =
				arena_printf(arena, "%s %.*s", row->name, brief_size(added), added);
	}
	shfree(counts);
}

void make_row_names_distinct(struct row *rows, struct arena *arena)
{
	qualify_namesakes(arena, rows, finest_label);
	qualify_namesakes(arena, rows, device_or_name);
}
