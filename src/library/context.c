#include "library/context.h"
#include "catalog/catalog.h"
#include "dialect/dialect.h"

const char *socscope_version(void)
{
	return SOCSCOPE_VERSION;
}

struct socscope_context *socscope_context_new(const char *root)
{
	struct socscope_context *context = xcalloc(1, sizeof(*context));
	struct catalog *catalog = catalog_new();

	if (!root || strcmp(root, "/") == 0)
		root = "";
	context->inner.catalog = catalog;
	context->inner.root.prefix = arena_string(catalog_arena(catalog), root);
	context->locale = newlocale(LC_ALL_MASK, "C", NULL);
	return context;
}

void socscope_context_free(struct socscope_context *context)
{
	if (!context)
		return;
	freelocale(context->locale);
	catalog_free(context->inner.catalog);
	free(context);
}

int socscope_context_describe(struct socscope_context *context, const char *path)
{
	struct catalog *catalog = context->inner.catalog;
	locale_t callers = uselocale(context->locale);
	int result =
		dialect_load(catalog, arena_string(catalog_arena(catalog), path), &context->error);

	uselocale(callers);
	return result;
}

const char *socscope_context_error(const struct socscope_context *context)
{
	return context->error.text;
}
