/* All that descriptions say, whatever their language. */
#pragma once

#include "catalog/provider.h"

struct catalog;

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);
/* For whatever must live as long as the catalog. */
struct arena *catalog_arena(struct catalog *catalog);

/* The provider that was loaded last from a user's file, or NULL. */
const struct provider *catalog_provider(const struct catalog *catalog);
/* Takes the provider over. */
void catalog_add_provider(struct catalog *catalog, struct provider *provider);

/* Tables that name numbers, such as "tegra.class". A later name replaces an earlier one. */
void catalog_set_symbol(struct catalog *catalog, const char *table, uint64_t number,
			const char *name);
const char *catalog_symbol(const struct catalog *catalog, const char *table, uint64_t number);

/*
 * A place for knowledge that has a shape of its own, such as a section of board files. The first
 * call makes `size` zeroed bytes. `release`, which may be NULL, frees what they come to point to.
 */
void *catalog_section(struct catalog *catalog, const char *name, size_t size,
		      void (*release)(void *section));
/* NULL if nothing has made it. */
void *catalog_find_section(const struct catalog *catalog, const char *name);
