#include "dialect/dialect.h"
#include "source/files/files.h"
#include "source/files/gator.h"

int rulebook_load(const struct context *context, struct rulebook *rulebook, struct error *error)
{
	const struct file_rule **rules;
	struct item **items;

	if (dialect_load_board(context->catalog, &context->root, "files", error) < 0)
		return -1;
	rules = catalog_file_rules(context->catalog);
	for (enum rule_rank rank = 0; rank < RANK_COUNT; rank++)
		array_each(rule, rules)
			if ((*rule)->rank == rank)
				arrput(rulebook->rules, *rule);
	items = catalog_items(context->catalog);
	array_each(item, items) {
		struct gauge gauge = { .gator = *item };

		if ((*item)->origin != ORIGIN_VENDOR || !item_is_from(*item, "files"))
			continue;
		gauge.rule = gator_file_rule(context->catalog, *item, error);
		if (!gauge.rule) {
			item_set_reason(*item,
					arena_string(catalog_arena(context->catalog), error->text));
			continue;
		}
		gauge.paths[0] = gauge.rule->paths[0];
		arrput(rulebook->counters, gauge);
	}
	return 0;
}

void rulebook_free(struct rulebook *rulebook)
{
	arrfree(rulebook->rules);
	arrfree(rulebook->counters);
}

static void add_globs(char ***globs, const char **patterns)
{
	struct buffer glob = { 0 };

	for (; patterns && *patterns; patterns++) {
		bool known = false;

		pattern_to_glob(*patterns, &(struct fields){ 0 }, &glob);
		array_each(earlier, *globs)
			known |= text_is(buffer_text(&glob), *earlier);
		if (!known)
			arrput(*globs, xstrdup(buffer_string(&glob)));
	}
	buffer_free(&glob);
}

char **rulebook_globs(const struct rulebook *rulebook)
{
	char **globs = NULL;

	array_each(rule, rulebook->rules)
		add_globs(&globs, (*rule)->paths);
	array_each(counter, rulebook->counters)
		add_globs(&globs, counter->rule->paths);
	return globs;
}
