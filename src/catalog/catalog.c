#include "catalog/catalog.h"

struct catalog {
	struct provider *provider;
};

struct catalog *catalog_new(void)
{
	return xcalloc(1, sizeof(struct catalog));
}

void catalog_free(struct catalog *catalog)
{
	free(catalog);
}
