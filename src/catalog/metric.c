#include <strings.h>

#include "catalog/metric.h"

struct expansion {
	const struct catalog *catalog;
	const struct item *metric;
	operand_binder *binder;
	void *context;
};

/* The metric that `name` means within `metric`'s expression, or NULL if it means an event. */
static const struct item *metric_named(const struct catalog *catalog, const struct item *metric,
				       const char *name)
{
	const struct item *found = catalog_find(catalog, name, metric->scope);

	if (!found || found->kind != ITEM_METRIC)
		return NULL;
	/* A metric may be named after the event that it scales. */
	for (const struct item *item = catalog_namesakes(catalog, name); item;
	     item = item->namesake)
		if (item->kind != ITEM_METRIC && same_string(item->scope, found->scope))
			return NULL;
	return found;
}

static int bind_metrics(void *context, const struct operand *operand, struct binding *binding,
			struct error *error)
{
	struct expansion *expansion = context;
	const struct item *named = NULL;

	if (operand->kind == OPERAND_NAME)
		named = metric_named(expansion->catalog, expansion->metric, operand->name);
	if (named)
		binding->expression = named->expression;
	else if (expansion->binder)
		return expansion->binder(expansion->context, operand, binding, error);
	return 0;
}

const struct expression *metric_expand(const struct catalog *catalog, const struct item *metric,
				       const struct expression *expression, operand_binder *binder,
				       void *context, struct arena *arena, struct error *error)
{
	struct expansion expansion = { catalog, metric, binder, context };
	const struct expression *expanded =
		expression_bind(arena, expression, bind_metrics, &expansion, error);

	if (!expanded)
		error_format_place(error, "metric '%s'", metric->name);
	return expanded;
}

bool is_time_operand(const char *name)
{
	return strcasecmp(name, "duration_time") == 0 || strcasecmp(name, "user_time") == 0 ||
	       strcasecmp(name, "system_time") == 0;
}
