#include <inttypes.h>
#include <stdio.h>

#include "catalog/catalog.h"

enum { SYMBOL_KEY_SIZE = 128 };

struct section {
	const char *name;
	void *data;
	void (*release)(void *section);
};

struct symbol {
	char *key;
	const char *value;
};

struct catalog {
	struct provider **providers;
	struct symbol *symbols;
	struct section *sections;
	struct arena arena;
};

struct catalog *catalog_new(void)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));

	sh_new_arena(catalog->symbols);
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	array_each(section, catalog->sections)
		if (section->release)
			section->release(section->data);
	array_each(provider, catalog->providers)
		provider_free(*provider);
	arrfree(catalog->sections);
	arrfree(catalog->providers);
	shfree(catalog->symbols);
	arena_free(&catalog->arena);
	free(catalog);
}

struct arena *catalog_arena(struct catalog *catalog)
{
	return &catalog->arena;
}

const struct provider *catalog_provider(const struct catalog *catalog)
{
	return arrlen(catalog->providers) ? arrlast(catalog->providers) : NULL;
}

void catalog_add_provider(struct catalog *catalog, struct provider *provider)
{
	arrput(catalog->providers, provider);
}

static char *symbol_key(char key[SYMBOL_KEY_SIZE], const char *table, uint64_t number)
{
	snprintf(key, SYMBOL_KEY_SIZE, "%" PRIx64 " %s", number, table);
	return key;
}

void catalog_set_symbol(struct catalog *catalog, const char *table, uint64_t number,
			const char *name)
{
	char key[SYMBOL_KEY_SIZE];

	symbol_key(key, table, number);
	shput(catalog->symbols, key, arena_string(&catalog->arena, name));
}

const char *catalog_symbol(const struct catalog *catalog, const char *table, uint64_t number)
{
	struct symbol *symbols = catalog->symbols;
	char key[SYMBOL_KEY_SIZE];

	return shget(symbols, symbol_key(key, table, number));
}

void *catalog_find_section(const struct catalog *catalog, const char *name)
{
	array_each(section, catalog->sections)
		if (strcmp(section->name, name) == 0)
			return section->data;
	return NULL;
}

void *catalog_section(struct catalog *catalog, const char *name, size_t size,
		      void (*release)(void *section))
{
	struct section section = { .data = catalog_find_section(catalog, name) };

	if (!section.data) {
		section = (struct section){ arena_string(&catalog->arena, name),
					    arena_alloc(&catalog->arena, size), release };
		arrput(catalog->sections, section);
	}
	return section.data;
}
