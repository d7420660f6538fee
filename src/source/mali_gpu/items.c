#include <strings.h>

#include "source/mali_gpu/items.h"

static void add_gator_names(struct catalog *catalog, const struct mali_config *config)
{
	const struct mali_word *words = mali_words(catalog);

	array_each(word, words) {
		struct item item = {
			.source = MALI_SOURCE,
			.group = "Mali GPU, raw counters under gator's names",
			.engine = "GPU",
			.compat = config->model,
			.word = word->name,
		};

		if (strcmp(word->family, config->family) != 0)
			continue;
		item.name = arena_printf(catalog_arena(catalog), MALI_GATOR_PREFIX "%s_%s",
					 config->model, word->name);
		catalog_add(catalog, &item);
	}
}

static bool has_word(const struct catalog *catalog, const struct mali_config *config,
		     const char *name)
{
	const struct item *counter = mali_find(catalog, config, name);

	return counter && mali_word_of(catalog, config->family, counter);
}

static int check_metric(const struct catalog *catalog, const struct mali_config *config,
			const struct item *metric, struct error *error)
{
	struct arena arena = { 0 };
	const struct expression *expression = mali_expand(catalog, config, metric, &arena, error);
	int result = expression ? 0 : -1;

	for (size_t i = 0; result == 0 && i < expression->operand_count; i++) {
		const char *name = expression->operands[i].name;

		if (strcasecmp(name, "duration_time") != 0 && !has_word(catalog, config, name))
			result = error_set(error, "it needs %s, which is not known on a Mali-%s",
					   name, config->model);
	}
	arena_free(&arena);
	return result;
}

static int check_item(const struct catalog *catalog, const struct mali_config *config,
		      const struct item *item, struct error *error)
{
	const struct item *chosen;

	if (!mali_suits(config, item))
		return error_set(error, "it is for the %s, and this GPU is a Mali-%s", item->compat,
				 config->model);
	chosen = mali_find(catalog, config, item->name);
	if (chosen != item)
		return error_set(error, "the item of that name in %s replaces it",
				 empty_if_null(chosen->path));
	if (item->expression)
		return check_metric(catalog, config, item, error);
	if (!mali_word_of(catalog, config->family, item))
		return error_set(error, "its place among the counters of a Mali-%s is not known",
				 config->model);
	return 0;
}

/* Arm's files do not say what a figure measures, nor which figures are the usual ones. */
static void improve(struct item *item, const struct mali_config *config,
		    const struct catalog *catalog)
{
	for (const struct item *other = catalog_namesakes(catalog, item->name);
	     other && !item->known; other = other->namesake)
		if (other->origin == ORIGIN_BUILTIN && mali_suits(config, other))
			item->known = other;
	if (item->known) {
		item->class = item->known->class;
		item->quantity = item->known->quantity;
		item->aggregate = item->known->aggregate;
		item->metric_groups = item->known->metric_groups;
	}
}

void mali_mark_items(struct catalog *catalog, const struct mali_config *config)
{
	struct item **items;
	struct error error;

	add_gator_names(catalog, config);
	items = catalog_items(catalog);
	array_each(each, items) {
		struct item *item = *each;

		if (!item_is_from(item, MALI_SOURCE))
			continue;
		if (check_item(catalog, config, item, &error) < 0) {
			item_set_reason(item, arena_string(catalog_arena(catalog), error.text));
			continue;
		}
		item_set_reason(item, NULL);
		/* So that a lookup on behalf of one of this GPU's items finds this GPU's too. */
		item->scope = config->family;
		if (item->origin == ORIGIN_VENDOR)
			improve(item, config, catalog);
	}
}
