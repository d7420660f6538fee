#include "pipeline/survey.h"
#include "pipeline/sources.h"

struct verdict {
	const char *key;   /* a source's name */
	const char *value; /* why it cannot measure, or NULL */
};

int survey_sources_except(const struct context *context, const char *name, struct error *error)
{
	const struct source *source;

	for (size_t i = 0; (source = source_at(i)); i++)
		if (source->survey && !same_string(source->name, name) &&
		    source->survey(context, error) < 0)
			return -1;
	return 0;
}

int survey_sources(const struct context *context, struct error *error)
{
	return survey_sources_except(context, NULL, error);
}

static const char *obstacle(const struct context *context, const char *name)
{
	struct arena *arena = catalog_arena(context->catalog);
	const struct source *source = source_named(name);
	struct probe probe = { 0 };
	struct error why;

	if (!source || !source->probe)
		return arena_printf(arena, "there is no live source '%s'", name);
	source->probe(context, &probe);
	if (probe.state == PROBE_WORKS)
		return NULL;
	error_from_probe(&why, &probe);
	return arena_string(arena, why.text);
}

void survey_settle(const struct context *context, struct item **items)
{
	struct verdict *verdicts = NULL;

	array_each(each, items) {
		struct item *item = *each;

		if (item->availability == UNAVAILABLE)
			continue;
		if (!item->source) {
			item_set_reason(item, "its description names no source");
			continue;
		}
		if (shgeti(verdicts, item->source) < 0)
			shput(verdicts, item->source, obstacle(context, item->source));
		item_set_reason(item, shget(verdicts, item->source));
	}
	shfree(verdicts);
}
