#include "catalog/provider.h"

void provider_free(struct provider *provider)
{
	if (!provider)
		return;
	arena_free(&provider->arena);
	free(provider);
}
