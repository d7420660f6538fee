/* All that descriptions say, whatever their language. */
#pragma once

#include "catalog/provider.h"

struct catalog;

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);

/* The provider that was loaded last from a user's file, or NULL. */
const struct provider *catalog_provider(const struct catalog *catalog);

/* Tables that name numbers, such as "tegra.class". A later name replaces an earlier one. */
void catalog_set_symbol(struct catalog *catalog, const char *table, uint64_t number,
			const char *name);
const char *catalog_symbol(const struct catalog *catalog, const char *table, uint64_t number);
