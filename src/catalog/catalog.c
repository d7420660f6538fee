#include <inttypes.h>
#include <stdio.h>

#include "catalog/catalog.h"

enum { KEY_SIZE = 256 };

struct section {
	const char *name;
	void *data;
	void (*release)(void *section);
};

struct symbol {
	char *key;
	const char *value;
};

struct name {
	char *key; /* in lower case */
	struct item *value;
};

struct catalog {
	struct item **items;
	struct name *names;
	struct block **blocks;
	struct provider **providers;
	struct symbol *symbols;
	struct section *sections;
	const char **files;
	struct arena arena;
};

struct catalog *catalog_new(void)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));

	sh_new_arena(catalog->names);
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
	arrfree(catalog->items);
	shfree(catalog->names);
	arrfree(catalog->blocks);
	arrfree(catalog->sections);
	arrfree(catalog->files);
	arrfree(catalog->providers);
	shfree(catalog->symbols);
	arena_free(&catalog->arena);
	free(catalog);
}

struct arena *catalog_arena(struct catalog *catalog)
{
	return &catalog->arena;
}

void catalog_add_file(struct catalog *catalog, const char *path)
{
	arrput(catalog->files, path);
}

const char **catalog_files(const struct catalog *catalog)
{
	return catalog->files;
}

static char *name_key(char key[KEY_SIZE], const char *name)
{
	return to_lower_case(text_copy(text_of(name), key, KEY_SIZE));
}

struct item *catalog_namesakes(const struct catalog *catalog, const char *name)
{
	struct name *names = catalog->names;
	char key[KEY_SIZE];

	name_key(key, name);
	return shget(names, key);
}

static bool agree(const char *a, const char *b)
{
	return !a || !b || strcmp(a, b) == 0;
}

/*
 * An existing item with the same name for the same hardware. Duplicates within one --describe are
 * kept, for `check`.
 */
static struct item *find_twin(struct item *item, const struct item *template)
{
	for (; item; item = item->namesake) {
		if (template->named_path && item->named_path == template->named_path)
			return NULL;
		if (agree(item->source, template->source) &&
		    agree(item->compat, template->compat) &&
		    (item->kind == ITEM_METRIC) == (template->kind == ITEM_METRIC) &&
		    (item->kind == ITEM_METRIC || same_string(item->pmu, template->pmu)) &&
		    (!item->cpus || !template->cpus || same_string(item->scope, template->scope)))
			return item;
	}
	return NULL;
}

static void improve(struct item *item, const struct item *known)
{
	item->known = known;
	item->kind = known->kind;
	item->class = known->class;
	item->engine = known->engine;
	item->engine_class = known->engine_class;
	item->quantity = known->quantity;
	item->peak = known->peak;
	item->aggregate = known->aggregate;
	if (!item->unit)
		item->unit = known->unit;
}

static void merge(struct catalog *catalog, struct item *twin, const struct item *added)
{
	const struct item *known = twin->known;
	struct item *namesake = twin->namesake;

	if (added->origin == ORIGIN_BUILTIN && twin->origin == ORIGIN_VENDOR)
		improve(twin, arena_copy(&catalog->arena, added, sizeof(*added)));
	if (added->origin < ORIGIN_VENDOR && added->origin <= twin->origin)
		return;
	if (twin->origin == ORIGIN_BUILTIN)
		known = arena_copy(&catalog->arena, twin, sizeof(*twin));
	*twin = *added;
	twin->namesake = namesake;
	if (known && twin->origin == ORIGIN_VENDOR)
		improve(twin, known);
}

struct item *catalog_add(struct catalog *catalog, const struct item *template)
{
	struct item added = *template, *item;
	char key[KEY_SIZE];

	if (added.scale == 0)
		added.scale = 1;
	name_key(key, added.name);
	added.namesake = shget(catalog->names, key);
	item = find_twin(added.namesake, &added);
	if (item) {
		merge(catalog, item, &added);
		return item;
	}
	item = arena_copy(&catalog->arena, &added, sizeof(added));
	shput(catalog->names, key, item);
	arrput(catalog->items, item);
	return item;
}

struct item **catalog_items(const struct catalog *catalog)
{
	return catalog->items;
}

static int promise(const struct item *item)
{
	return (item->availability == AVAILABLE) - (item->availability == UNAVAILABLE);
}

struct item *catalog_find(const struct catalog *catalog, const char *name, const char *scope)
{
	struct item *best = NULL;

	for (struct item *item = catalog_namesakes(catalog, name); item; item = item->namesake) {
		if (scope && same_string(item->scope, scope))
			return item;
		if (!best || promise(item) > promise(best))
			best = item;
	}
	return best;
}

const char *catalog_nearest(const struct catalog *catalog, const char *name)
{
	struct nearest nearest = { name };

	array_each(item, catalog->items)
		nearest_offer(&nearest, (*item)->name);
	return nearest.best;
}

struct block *catalog_add_block(struct catalog *catalog)
{
	struct block *block = arena_alloc(&catalog->arena, sizeof(*block));

	arrput(catalog->blocks, block);
	return block;
}

struct block **catalog_blocks(const struct catalog *catalog)
{
	return catalog->blocks;
}

const struct provider *catalog_provider(const struct catalog *catalog)
{
	return arrlen(catalog->providers) ? arrlast(catalog->providers) : NULL;
}

struct provider **catalog_providers(const struct catalog *catalog)
{
	return catalog->providers;
}

void catalog_add_provider(struct catalog *catalog, struct provider *provider)
{
	arrput(catalog->providers, provider);
}

static char *symbol_key(char key[KEY_SIZE], const char *table, uint64_t number)
{
	snprintf(key, KEY_SIZE, "%" PRIx64 " %s", number, table);
	return key;
}

void catalog_set_symbol(struct catalog *catalog, const char *table, uint64_t number,
			const char *name)
{
	char key[KEY_SIZE];

	symbol_key(key, table, number);
	shput(catalog->symbols, key, arena_string(&catalog->arena, name));
}

const char *catalog_symbol(const struct catalog *catalog, const char *table, uint64_t number)
{
	struct symbol *symbols = catalog->symbols;
	char key[KEY_SIZE];

	return shget(symbols, symbol_key(key, table, number));
}

uint64_t catalog_highest_symbol(const struct catalog *catalog, const char *table)
{
	uint64_t highest = 0;

	for (ptrdiff_t i = 0; i < shlen(catalog->symbols); i++) {
		char *name;
		uint64_t number = strtoull(catalog->symbols[i].key, &name, 16);

		if (strcmp(name + 1, table) == 0)
			highest = MAX(highest, number);
	}
	return highest;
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
