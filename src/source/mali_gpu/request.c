#include <strings.h>

#include "source/mali_gpu/request.h"

/* The metric group that is measured when nothing else is asked for, or with `-e mali`. */
#define DEFAULT_GROUP "mali_default"

static bool asks_for_default(const struct selection_term *term)
{
	return !term->metric &&
	       (strcasecmp(term->text, "mali") == 0 || strcasecmp(term->text, MALI_SOURCE) == 0);
}

/* -e and -M decide what a glob or a group's name finds; a whole name is found under either. */
static bool finds(const struct selection_term *term, const struct item *item)
{
	return item_is_from(item, MALI_SOURCE) &&
	       (strcasecmp(term->text, item->name) == 0 ||
		(term->metric == (item->kind == ITEM_METRIC) && item_matches(item, term->text)));
}

bool mali_is_meant(const struct catalog *catalog, const struct selection_term *term)
{
	struct item **items = catalog_items(catalog);

	array_each(item, items)
		if (finds(term, *item))
			return true;
	/* gator's names are in the catalog only once the model is known. */
	return asks_for_default(term) ||
	       text_starts_any_case(text_of(term->text), MALI_GATOR_PREFIX "G");
}

static size_t add_word(struct mali_request *request, const struct item *counter)
{
	const struct mali_word *word =
		mali_word_of(request->catalog, request->config->family, counter);

	array_each(earlier, request->words)
		if (earlier->name == word->name)
			return earlier - request->words;
	arrput(request->words, *word);
	return counts_add_counter(&request->layout, word->name);
}

static struct counts_input *add_inputs(struct mali_request *request, const struct item *item,
				       const struct expression *expression)
{
	struct counts_input *inputs = NULL;

	for (size_t i = 0; i < (expression ? expression->operand_count : 1); i++) {
		const struct item *counter = expression
						     ? mali_find(request->catalog, request->config,
								 expression->operands[i].name)
						     : item;

		if (counter)
			arrput(inputs, ((struct counts_input){ i, add_word(request, counter) }));
	}
	return inputs;
}

static int add_item(struct mali_request *request, const struct item *item, struct error *error)
{
	const struct expression *expression = NULL;
	struct item shown = *item;
	struct counts_input *inputs;
	int result;

	array_each(earlier, request->selected)
		if (*earlier == item)
			return 0;
	if (arrlen(request->selected) == COUNTS_MAX_SERIES)
		return error_set(error, "more than the limit of %d GPU figures are selected",
				 COUNTS_MAX_SERIES);
	arrput(request->selected, item);
	if (item->expression && !(expression = mali_expand(request->catalog, request->config, item,
							   &request->layout.arena, error)))
		return -1;
	/* The direction of traffic is told by the first word of its description. */
	if (item->known && item->known->quantity)
		shown.description = item->known->description;
	inputs = add_inputs(request, item, expression);
	result = counts_add_series(&request->layout, &shown, request->method, expression, inputs,
				   error);
	arrfree(inputs);
	return result;
}

static int add_term(struct mali_request *request, struct selection_term *term, struct error *error)
{
	struct item **items = catalog_items(request->catalog);

	array_each(item, items) {
		if ((*item)->availability != AVAILABLE || !finds(term, *item))
			continue;
		term->claimed = true;
		if (add_item(request, *item, error) < 0)
			return -1;
	}
	return 0;
}

int mali_request_select(struct mali_request *request, struct selection *selection,
			struct error *error)
{
	struct selection_term usual = { DEFAULT_GROUP, .metric = true };
	bool wants_usual = selection_is_default(selection);

	counts_add_group(&request->layout, false);
	array_each(term, selection->terms) {
		if (asks_for_default(term))
			wants_usual = term->claimed = true;
		else if (add_term(request, term, error) < 0)
			return -1;
	}
	return wants_usual ? add_term(request, &usual, error) : 0;
}

void mali_request_free(struct mali_request *request)
{
	arrfree(request->words);
	arrfree(request->selected);
	counts_layout_free(&request->layout);
}
