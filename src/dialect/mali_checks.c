/* What can be wrong with a description of a Mali, in Arm's form or in ours. */
#include <inttypes.h>

#include "catalog/metric.h"
#include "dialect/mali.h"

void mali_describe_word(struct description *file, unsigned line, struct mali_word word,
			uint64_t index, uint64_t shift)
{
	word.index = index;
	word.shift = shift;
	if (!is_c_identifier(word.name) || strlen(word.name) > MALI_MAX_NAME)
		error_at(file, line,
			 "a counter's name must be up to %d letters, digits and '_': '%s'",
			 MALI_MAX_NAME, word.name);
	else if (strlen(word.family) > MALI_MAX_NAME)
		error_at(file, line, "a GPU's name is longer than the limit of %d bytes",
			 MALI_MAX_NAME);
	else if (index < MALI_HEADER_WORDS || index >= MALI_MAX_BLOCK_WORDS)
		error_at(file, line, "'%s' is word %" PRIu64 ", but counters are words %d to %d",
			 word.name, index, MALI_HEADER_WORDS, MALI_MAX_BLOCK_WORDS - 1);
	else if (shift > MALI_MAX_SHIFT)
		error_at(file, line, "the shift of '%s' is above the limit of %d", word.name,
			 MALI_MAX_SHIFT);
	else if (!mali_add_word(file->catalog, word, file->builtin))
		error_at(file, line, "more than the limit of %d words in Mali layouts",
			 MALI_MAX_WORDS);
}

/* Each of these says whether it found nothing wrong. */
static bool lint_name(const struct catalog *catalog, const struct mali_config *config,
		      const struct item *item, struct diagnostics *diagnostics)
{
	const struct item *rival = mali_find(catalog, config, item->name);

	if (rival == item || rival->named_path != item->named_path)
		return true;
	diagnose(diagnostics, rival->path, rival->line, SEVERITY_WARNING,
		 "duplicate '%s' for the Mali-%s, first at %s:%u", item->name, config->model,
		 item->path, item->line);
	return false;
}

static bool lint_counter(const struct catalog *catalog, const struct mali_config *config,
			 const struct item *item, struct diagnostics *diagnostics)
{
	if (!mali_has_layout(catalog, config->family) ||
	    mali_word_of(catalog, config->family, item))
		return true;
	diagnose(diagnostics, item->path, item->line, SEVERITY_WARNING,
		 "'%s': the layout of the Mali-%s has no '%s'", item->name, config->model,
		 empty_if_null(item->word));
	return false;
}

static bool names(const struct expression *expression, const char *name)
{
	for (size_t i = 0; i < expression->operand_count; i++)
		if (strcmp(expression->operands[i].name, name) == 0)
			return true;
	return false;
}

/* What is missing from another metric is told there, and what has_event() rules out not at all. */
static bool lint_metric(const struct catalog *catalog, const struct mali_config *config,
			const struct item *item, struct diagnostics *diagnostics)
{
	struct arena arena = { 0 };
	struct error error;
	const struct expression *expanded = mali_expand(catalog, config, item, &arena, &error);
	bool sound = expanded;

	if (!expanded)
		diagnose(diagnostics, item->path, item->definition_line, SEVERITY_ERROR, "'%s': %s",
			 item->name, error.text);
	for (size_t i = 0; expanded && i < expanded->operand_count; i++) {
		const char *name = expanded->operands[i].name;

		if (is_time_operand(name) || mali_find(catalog, config, name) ||
		    !names(item->expression, name))
			continue;
		diagnose(diagnostics, item->path, item->definition_line, SEVERITY_WARNING,
			 "'%s' refers to '%s', which is not described for the Mali-%s", item->name,
			 name, config->model);
		sound = false;
	}
	arena_free(&arena);
	return sound;
}

void mali_lint(const struct catalog *catalog, const struct item *item,
	       struct diagnostics *diagnostics)
{
	struct text rest = text_of(item->compat), word;
	char family[MALI_MAX_NAME + 1];
	struct mali_config config = { family, family, 1, 1, 1, 1 };
	bool sound = true;

	while (sound && text_take_word(&rest, &word) && word.size <= MALI_MAX_NAME) {
		text_copy(word, family, sizeof(family));
		sound = lint_name(catalog, &config, item, diagnostics) &&
			(item->expression ? lint_metric : lint_counter)(catalog, &config, item,
									diagnostics);
	}
}
