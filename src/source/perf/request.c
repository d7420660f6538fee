#include <strings.h>

#include "catalog/memory.h"
#include "catalog/metric.h"
#include "dialect/dialect.h"
#include "source/perf/access.h"
#include "source/perf/request.h"
#include "source/perf/survey.h"

/* These are nearly free, need no hardware counter, and exist in every kernel. */
static const char *const default_events[] = { "context-switches", "cpu-migrations", "page-faults" };

void requests_free(struct requests *requests)
{
	array_each(request, requests->list)
		arrfree(request->inputs);
	arrfree(requests->list);
	arrfree(requests->counters);
}

static size_t add_counter(struct requests *requests, const struct pmu_event *event,
			  const char *name)
{
	array_each(counter, requests->counters)
		if (counter->event.pmu == event->pmu &&
		    memcmp(counter->event.config, event->config, sizeof(event->config)) == 0 &&
		    strcmp(counter->event.modifiers, event->modifiers) == 0)
			return counter - requests->counters;
	arrput(requests->counters,
	       ((struct counter){ *event, arena_string(&requests->pmus->arena, name) }));
	return arrlenu(requests->counters) - 1;
}

/* Adds the counters behind one operand of the last request. `first` gets the first of them. */
static int add_operand(struct requests *requests, size_t operand, const char *spec,
		       struct pmu_event *first, struct error *error)
{
	struct request *request = &arrlast(requests->list);
	struct pmu_event *events = NULL;
	int result = pmus_resolve(requests->pmus, spec, request->item.scope, &events, error);

	array_each(event, events) {
		struct counts_input input = { operand, add_counter(requests, event, spec) };

		if (result == 0)
			result = access_check_modifiers(event, error);
		arrput(request->inputs, input);
		*first = events[0];
	}
	arrfree(events);
	if (arrlen(requests->counters) > COUNTS_MAX_COUNTERS)
		return error_set(error, "more than the limit of %d counters are selected",
				 COUNTS_MAX_COUNTERS);
	return result;
}

static bool is_requested(const struct requests *requests, const char *name)
{
	array_each(request, requests->list)
		if (strcmp(request->item.name, name) == 0)
			return true;
	return false;
}

/* The value of a `name=` term, or else the whole spec. */
static const char *name_of(struct arena *arena, const char *spec)
{
	struct text terms = event_spec_parse(spec).terms, term;

	while (text_take_until(&terms, ',', &term))
		if (text_take(&term, "name=") && term.size)
			return arena_text(arena, term);
	return arena_string(arena, spec);
}

static int add_event(struct requests *requests, const char *spec, unsigned braces,
		     struct error *error)
{
	const char *name = name_of(&requests->pmus->arena, spec);
	struct pmu_event event = { 0 };
	struct item *item;

	if (is_requested(requests, name))
		return 0;
	arrput(requests->list, ((struct request){ .item.name = name, .braces = braces }));
	if (add_operand(requests, 0, spec, &event, error) < 0)
		return error_place(error, "%s", spec);
	item = &arrlast(requests->list).item;
	if (event.item)
		*item = *event.item;
	/* A name that differs only in case keeps the description's spelling. */
	if (strcasecmp(item->name, name) != 0)
		item->name = name;
	item->unit = event.unit;
	item->scale = event.scale;
	return 0;
}

static int add_metric(struct requests *requests, const struct item *metric, unsigned braces,
		      struct error *error)
{
	struct pmus *pmus = requests->pmus;
	struct request request = { *metric, .braces = braces };
	struct pmu_event event;

	if (is_requested(requests, metric->name))
		return 0;
	request.expression = pmus_expand(pmus, metric, metric->expression, &pmus->arena, error);
	if (!request.expression)
		return -1;
	if (!metric->peak && same_string(metric->quantity, "bandwidth"))
		request.item.peak = *catalog_memory_peak(pmus->context->catalog);
	arrput(requests->list, request);
	for (size_t i = 0; i < request.expression->operand_count; i++) {
		const char *name = request.expression->operands[i].name;

		if (!is_time_operand(name) && add_operand(requests, i, name, &event, error) < 0)
			return error_place(error, "%s", metric->name);
	}
	return 0;
}

/* This item is not added to the catalog, where it would hide the operand of the same name. */
static int add_time(struct requests *requests, const char *name, struct error *error)
{
	struct arena *arena = &requests->pmus->arena;
	struct item time = { .name = arena_string(arena, name),
			     .description = "Time that was measured",
			     .unit = "ns",
			     .scale = NS_PER_S,
			     .expression = expression_compile(arena, name, error) };

	return time.expression ? add_metric(requests, &time, 0, error) : -1;
}

static int add_item(struct requests *requests, const struct item *item, unsigned braces,
		    struct error *error)
{
	if (item->expression)
		return add_metric(requests, item, braces, error);
	return add_event(requests, item->name, braces, error);
}

static bool is_countable(const struct item *item)
{
	return item_is_from(item, "perf") && (item->expression || item->terms);
}

/* -e and -M decide what a glob or a group's name finds; a whole name is found under either. */
static bool selects(const struct selection_term *term, const struct item *item)
{
	return is_countable(item) &&
	       (strcasecmp(term->text, item->name) == 0 ||
		(term->metric == (item->kind == ITEM_METRIC) && item_matches(item, term->text)));
}

static const struct item *first_selected(const struct catalog *catalog,
					 const struct selection_term *term)
{
	struct item **items = catalog_items(catalog);

	array_each(item, items)
		if (selects(term, *item))
			return *item;
	return NULL;
}

/* Fails if the term names something that only another board has. */
static int check_other_boards(const struct context *context, const struct selection_term *term,
			      struct error *error)
{
	struct context everywhere = { context->root, catalog_new() };
	const struct item *item = NULL;
	struct pmus *pmus = NULL;

	if (dialect_load_board(everywhere.catalog, NULL, "items", error) == 0 &&
	    (item = first_selected(everywhere.catalog, term)))
		pmus = pmus_open(&everywhere, error);
	if (pmus) {
		survey_mark(pmus);
		error_set(error, "%s: %s", term->text,
			  item->reason ? item->reason : "this kernel has no perf events");
	}
	pmus_close(pmus);
	catalog_free(everywhere.catalog);
	return item ? -1 : 0;
}

/*
 * A term that matches only unavailable items is an error, unless it may be meant for another
 * source.
 */
static int refuse(struct requests *requests, struct selection_term *term, struct error *error)
{
	const struct context *context = requests->pmus->context;
	const struct item *item = first_selected(context->catalog, term);
	int result;

	if (term->claimed || term->text[0] == '*')
		return 0;
	result = item ? error_set(error, "%s: %s", term->text, item->reason)
		      : check_other_boards(context, term, error);
	term->claimed = result < 0;
	return result;
}

/* Whether it is "pmu/terms/", or a name that only sysfs, a raw code or modifiers explain. */
static bool is_event_spec(struct pmus *pmus, const struct selection_term *term)
{
	struct pmu_event *events = NULL;
	const char *slash = strchr(term->text, '/');
	struct error ignored;
	int result;

	if (slash)
		return slash > term->text && strchr(slash + 1, '/');
	result = pmus_resolve(pmus, term->text, NULL, &events, &ignored);
	arrfree(events);
	return result == 0;
}

static int select_term(struct requests *requests, struct selection_term *term, struct error *error)
{
	struct catalog *catalog = requests->pmus->context->catalog;
	struct item **items = catalog_items(catalog);
	bool found = false;

	array_each(item, items) {
		if (!selects(term, *item) || (*item)->availability != AVAILABLE)
			continue;
		found = term->claimed = true;
		if (add_item(requests, *item, term->group, error) < 0)
			return -1;
	}
	if (found)
		return 0;
	if (is_time_operand(term->text)) {
		term->claimed = true;
		return add_time(requests, term->text, error);
	}
	if (term->claimed || !is_event_spec(requests->pmus, term))
		return refuse(requests, term, error);
	term->claimed = true;
	return add_event(requests, term->text, term->group, error);
}

static int select_default(struct requests *requests, struct error *error)
{
	struct catalog *catalog = requests->pmus->context->catalog;
	struct item **items = catalog_items(catalog);

	array_each(item, items)
		if (is_countable(*item) && (*item)->availability == AVAILABLE &&
		    same_string((*item)->quantity, "bandwidth") &&
		    add_item(requests, *item, 0, error) < 0)
			return -1;
	for (size_t i = 0; i < ARRAY_SIZE(default_events); i++)
		if (catalog_find(catalog, default_events[i], NULL) &&
		    add_event(requests, default_events[i], 0, error) < 0)
			return -1;
	return 0;
}

int requests_select(struct requests *requests, struct selection *selection, struct error *error)
{
	const struct context *context = requests->pmus->context;
	bool needs_sysfs = false;

	if (dialect_load_board(context->catalog, &context->root, "memory", error) < 0)
		return -1;
	array_each(term, selection->terms)
		needs_sysfs |= !term->metric && has_wildcards(term->text);
	if (needs_sysfs)
		survey_add_events(requests->pmus);
	survey_mark(requests->pmus);
	array_each(term, selection->terms)
		if (select_term(requests, term, error) < 0)
			return -1;
	return selection_is_default(selection) ? select_default(requests, error) : 0;
}
