#include <strings.h>

#include "source/adreno/figures.h"

/* The metric group that is measured when nothing else is asked for. */
#define DEFAULT_GROUP "adreno_default"

void gpu_figures_free(struct gpu_figures *figures)
{
	array_each(figure, figures->list)
		arrfree(figure->inputs);
	arrfree(figures->list);
	arrfree(figures->countables);
	arena_free(&figures->arena);
}

static size_t add_countable(struct gpu_figures *figures, const struct item *item)
{
	array_each(countable, figures->countables)
		if (countable->group == item->block && countable->code == item->code)
			return countable - figures->countables;
	arrput(figures->countables, ((struct countable){ item->name, item->block, item->code }));
	return arrlenu(figures->countables) - 1;
}

static void add_input(struct gpu_figures *figures, struct gpu_figure *figure, size_t operand,
		      const struct item *item)
{
	arrput(figure->inputs, ((struct counts_input){ operand, add_countable(figures, item) }));
}

static int add_figure(struct gpu_figures *figures, struct gpu_figure figure, struct error *error)
{
	array_each(earlier, figures->list) {
		if (earlier->item == figure.item) {
			earlier->named |= figure.named;
			return 0;
		}
	}
	if (arrlen(figures->list) == COUNTS_MAX_SERIES)
		return error_set(error, "more than the limit of %d GPU figures are selected",
				 COUNTS_MAX_SERIES);
	if (!figure.item->expression)
		add_input(figures, &figure, 0, figure.item);
	else if (!(figure.expression = gpu_expand(figures->gpu, figures->catalog, figure.item,
						  &figures->arena, error)))
		return -1;
	for (size_t i = 0; figure.expression && i < figure.expression->operand_count; i++) {
		const struct item *input = gpu_countable(figures->gpu, figures->catalog,
							 figure.expression->operands[i].name);

		if (input)
			add_input(figures, &figure, i, input);
	}
	arrput(figures->list, figure);
	return 0;
}

/* -e and -M decide what a glob or a group's name finds; a whole name is found under either. */
static int add_term(struct gpu_figures *figures, struct selection_term *term, struct error *error)
{
	struct item **items = catalog_items(figures->catalog);

	array_each(each, items) {
		const struct item *item = *each;
		struct gpu_figure figure = { item, .braces = term->group };

		if (!item_is_from(item, ADRENO_NAME) || item->availability != AVAILABLE)
			continue;
		figure.named = strcasecmp(term->text, item->name) == 0;
		if (!figure.named && (term->metric != (item->kind == ITEM_METRIC) ||
				      !item_matches(item, term->text)))
			continue;
		term->claimed = true;
		if (add_figure(figures, figure, error) < 0)
			return -1;
	}
	return 0;
}

int gpu_figures_select(struct gpu_figures *figures, struct selection *selection,
		       struct error *error)
{
	struct selection_term usual = { DEFAULT_GROUP, .metric = true };
	bool wants_usual = selection_is_default(selection);

	gpu_mark_items(figures->gpu, figures->catalog);
	array_each(term, selection->terms) {
		if (!term->metric && strcasecmp(term->text, ADRENO_NAME) == 0)
			wants_usual = term->claimed = true;
		else if (add_term(figures, term, error) < 0)
			return -1;
	}
	return wants_usual ? add_term(figures, &usual, error) : 0;
}
