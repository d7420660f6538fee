#include <strings.h>

#include "source/adreno/request.h"

/* The metric group that is measured when nothing else is asked for. */
#define DEFAULT_GROUP "adreno_default"

void gpu_requests_free(struct gpu_requests *requests)
{
	array_each(request, requests->list)
		arrfree(request->inputs);
	arrfree(requests->list);
	arrfree(requests->countables);
	arena_free(&requests->arena);
}

static size_t add_countable(struct gpu_requests *requests, const struct item *item)
{
	array_each(countable, requests->countables)
		if (countable->group == item->block && countable->code == item->code)
			return countable - requests->countables;
	arrput(requests->countables, ((struct countable){ item->name, item->block, item->code }));
	return arrlenu(requests->countables) - 1;
}

static void add_input(struct gpu_requests *requests, struct gpu_request *request, size_t operand,
		      const struct item *item)
{
	arrput(request->inputs, ((struct counts_input){ operand, add_countable(requests, item) }));
}

static int add_request(struct gpu_requests *requests, struct gpu_request request,
		       struct error *error)
{
	array_each(earlier, requests->list) {
		if (earlier->item == request.item) {
			earlier->named |= request.named;
			return 0;
		}
	}
	if (arrlen(requests->list) == COUNTS_MAX_SERIES)
		return error_set(error, "more than the limit of %d GPU figures are selected",
				 COUNTS_MAX_SERIES);
	if (!request.item->expression)
		add_input(requests, &request, 0, request.item);
	else if (!(request.expression = gpu_expand(requests->gpu, requests->catalog, request.item,
						   &requests->arena, error)))
		return -1;
	for (size_t i = 0; request.expression && i < request.expression->operand_count; i++) {
		const struct item *input = gpu_countable(requests->gpu, requests->catalog,
							 request.expression->operands[i].name);

		if (input)
			add_input(requests, &request, i, input);
	}
	arrput(requests->list, request);
	return 0;
}

/* -e and -M decide what a glob or a group's name finds; a whole name is found under either. */
static int add_term(struct gpu_requests *requests, struct selection_term *term, struct error *error)
{
	struct item **items = catalog_items(requests->catalog);

	array_each(each, items) {
		const struct item *item = *each;
		struct gpu_request request = { item, .braces = term->group };

		if (!item_is_from(item, ADRENO_NAME) || item->availability != AVAILABLE)
			continue;
		request.named = strcasecmp(term->text, item->name) == 0;
		if (!request.named && (term->metric != (item->kind == ITEM_METRIC) ||
				       !item_matches(item, term->text)))
			continue;
		term->claimed = true;
		if (add_request(requests, request, error) < 0)
			return -1;
	}
	return 0;
}

int gpu_requests_select(struct gpu_requests *requests, struct selection *selection,
			struct error *error)
{
	struct selection_term usual = { DEFAULT_GROUP, .metric = true };
	bool wants_usual = selection_is_default(selection);

	gpu_mark_items(requests->gpu, requests->catalog);
	array_each(term, selection->terms) {
		if (!term->metric && strcasecmp(term->text, ADRENO_NAME) == 0)
			wants_usual = term->claimed = true;
		else if (add_term(requests, term, error) < 0)
			return -1;
	}
	return wants_usual ? add_term(requests, &usual, error) : 0;
}
