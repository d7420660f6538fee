/* All that descriptions say, whatever their language. */
#pragma once

#include "catalog/block.h"
#include "catalog/item.h"
#include "catalog/provider.h"

struct catalog;

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);
/* For whatever must live as long as the catalog. */
struct arena *catalog_arena(struct catalog *catalog);

/* The user's files that it was loaded from, as an stb_ds array. A path must live as long as it. */
void catalog_add_file(struct catalog *catalog, const char *path);
const char **catalog_files(const struct catalog *catalog);

enum { CATALOG_MAX_ITEMS = 200000 };

/*
 * Returns the catalog's copy, whose address never changes. The template's strings must live as long
 * as the catalog. If an item has the same name and hardware, the two are merged: a user's replaces
 * a built-in one or an earlier --describe's, a survey's replaces nothing, and a vendor's takes the
 * class, engine and missing unit from the built-in one.
 */
struct item *catalog_add(struct catalog *catalog, const struct item *template);
/* An stb_ds array, in the order of adding. */
struct item **catalog_items(const struct catalog *catalog);
/*
 * Ignores case. Of several, it prefers one in `scope`, which may be NULL, then an available one,
 * then the latest. The others follow from catalog_namesakes() through `namesake`.
 */
struct item *catalog_find(const struct catalog *catalog, const char *name, const char *scope);
struct item *catalog_namesakes(const struct catalog *catalog, const char *name);
/* The likeliest meaning of a name that was not found, or NULL. */
const char *catalog_nearest(const struct catalog *catalog, const char *name);

/* Returns a zeroed block that lives as long as the catalog. */
struct block *catalog_add_block(struct catalog *catalog);
/* An stb_ds array, in the order of adding. */
struct block **catalog_blocks(const struct catalog *catalog);

/* The provider that was loaded last from a user's file, or NULL. */
const struct provider *catalog_provider(const struct catalog *catalog);
/* All of them: an stb_ds array, in the order of loading. */
struct provider **catalog_providers(const struct catalog *catalog);
/* Takes the provider over. */
void catalog_add_provider(struct catalog *catalog, struct provider *provider);

/* Tables that name numbers, such as "tegra.class". A later name replaces an earlier one. */
void catalog_set_symbol(struct catalog *catalog, const char *table, uint64_t number,
			const char *name);
const char *catalog_symbol(const struct catalog *catalog, const char *table, uint64_t number);
/* The highest number that has a name in the table, or 0. */
uint64_t catalog_highest_symbol(const struct catalog *catalog, const char *table);

/*
 * Storage for data with a type of its own, such as a section of board files. The first call
 * allocates `size` zeroed bytes. `release`, which may be NULL, frees what they point to.
 */
void *catalog_section(struct catalog *catalog, const char *name, size_t size,
		      void (*release)(void *section));
/* NULL if nothing has made it. */
void *catalog_find_section(const struct catalog *catalog, const char *name);
