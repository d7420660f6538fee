#include <assert.h>
#include <inttypes.h>

#include "catalog/metric.h"
#include "dialect/dialect.h"
#include "pipeline/schedule.h"
#include "pipeline/sources.h"

struct maker {
	struct schedule *schedule;
	struct catalog *catalog;
	const struct source *source; /* whose resolver the schedule has */
	struct error *error;
	struct {
		char *key; /* what makes a counter distinct */
		size_t value;
	} * known;
	size_t *members; /* of the bundle that is being gathered */
	const struct item *metric;
};

static bool has_rival(const struct catalog *catalog, const struct item *item)
{
	for (const struct item *other = catalog_namesakes(catalog, item->name); other;
	     other = other->namesake)
		if (other->origin >= ORIGIN_VENDOR && !same_string(other->path, item->path) &&
		    (other->kind == ITEM_METRIC) == (item->kind == ITEM_METRIC))
			return true;
	return false;
}

static void note_choice(struct maker *maker, const struct item *item)
{
	if (!item || item->origin < ORIGIN_VENDOR || !has_rival(maker->catalog, item))
		return;
	array_each(choice, maker->schedule->choices)
		if (same_string((*choice)->path, item->path))
			return;
	arrput(maker->schedule->choices, item);
}

static void add_counter(struct maker *maker, const char *key, struct scheduled_counter counter,
			struct demand demand)
{
	struct schedule *schedule = maker->schedule;
	const char ***metrics;

	if (shgeti(maker->known, key) < 0) {
		counter.name = arena_string(&schedule->arena, counter.name);
		shput(maker->known, key, plan_add_demand(&schedule->plan, demand));
		arrput(schedule->counters, counter);
		note_choice(maker, counter.item);
	}
	arrput(maker->members, shget(maker->known, key));
	metrics = &schedule->counters[arrlast(maker->members)].metrics;
	if (maker->metric && (!*metrics || arrlast(*metrics) != maker->metric->name))
		arrput(*metrics, maker->metric->name);
}

static void add_resolved(struct maker *maker, const char *name,
			 const struct resolved_counter *event)
{
	struct scheduled_counter counter = { name, event->item, event->pmu, .has_config = true };
	const uint64_t *config = event->config;

	memcpy(counter.config, config, sizeof(counter.config));
	add_counter(maker,
		    arena_printf(&maker->schedule->arena,
				 "%s %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %s",
				 counter.pmu, config[0], config[1], config[2], config[3],
				 event->modifiers),
		    counter, event->demand);
}

/* As its description has it. On Arm CPUs, and in gator's files, the code is the config word. */
static void add_described(struct maker *maker, const struct item *item)
{
	struct scheduled_counter counter = { item->name, item, .terms = item->terms };
	struct pmu_field event = { "event", 0, 0xffff };
	struct pmu_layout layout = { 0 };
	struct error ignored;

	if (item->terms) {
		if (!item->pmu)
			arrput(layout.fields, event);
		counter.pmu = item->pmu ? item->pmu : "cpu";
		counter.has_config = pmu_layout_encode(&layout, text_of(item->terms),
						       counter.config, &ignored) == 0;
		pmu_layout_free(&layout);
	}
	add_counter(maker, arena_printf(&maker->schedule->arena, "%p", (const void *)item), counter,
		    (struct demand){ item->block });
}

static int no_match(const struct maker *maker, const char *name)
{
	const char *nearest = catalog_nearest(maker->catalog, name);

	if (nearest)
		return error_set(maker->error, "nothing matches '%s'; did you mean '%s'?", name,
				 nearest);
	return error_set(
		maker->error,
		"nothing matches '%s'; for other hardware than this machine's, add --describe "
		"PATH or --board NAME (adreno-a7xx, say)",
		name);
}

/*
 * A metric may use an event of a PMU that this machine lacks, and is still planned. A name that the
 * user typed must resolve.
 */
static int add_unresolved(struct maker *maker, const char *name, const struct item *item)
{
	struct arena *arena = &maker->schedule->arena;
	struct resolver *resolver = maker->schedule->resolver;
	struct event_spec spec = event_spec_parse(name);
	struct scheduled_counter counter = { name };

	if (item) {
		if (resolver->offers(resolver, item))
			return -1;
		add_described(maker, item);
		return 0;
	}
	if (maker->metric && !item_is_from(maker->metric, maker->source->name))
		return no_match(maker, name);
	if (spec.pmu.size)
		counter.pmu = arena_text(arena, spec.pmu);
	if (!maker->metric || (counter.pmu && resolver->has_pmu(resolver, counter.pmu)))
		return -1;
	add_counter(maker, name, counter, (struct demand){ 0 });
	return 0;
}

static int add_name(struct maker *maker, const char *name, const char *scope)
{
	const struct item *item = catalog_find(maker->catalog, name, scope);
	struct resolver *resolver = maker->schedule->resolver;
	struct resolved_counter *events = NULL;
	int result = 0;

	if (item && !item->terms)
		add_described(maker, item);
	else if (resolver->resolve(resolver, name, scope, &events, maker->error) < 0)
		result = add_unresolved(maker, name, item);
	array_each(event, events)
		add_resolved(maker, name, event);
	arrfree(events);
	return result;
}

static void close_bundle(struct maker *maker, const char *name, bool is_metric)
{
	plan_add_bundle(&maker->schedule->plan, maker->members, arrlenu(maker->members));
	arrput(maker->schedule->bundles, ((struct scheduled_bundle){ name, is_metric }));
	arrfree(maker->members);
}

static int add_metric(struct maker *maker, const struct item *metric)
{
	struct arena *arena = &maker->schedule->arena;
	struct resolver *resolver = maker->schedule->resolver;
	const struct expression *expression = NULL;

	/* Another machine's literals are unknown, so both sides of its conditions are planned. */
	if (metric->availability == AVAILABLE && item_is_from(metric, maker->source->name))
		expression = resolver->expand(resolver, metric, arena, maker->error);
	else
		expression = metric_expand(maker->catalog, metric, metric->expression, NULL, NULL,
					   arena, maker->error);
	if (!expression)
		return -1;
	maker->metric = metric;
	note_choice(maker, metric);
	for (size_t i = 0; i < expression->operand_count; i++) {
		const struct operand *operand = &expression->operands[i];

		if (operand->kind == OPERAND_NAME && !is_time_operand(operand->name) &&
		    add_name(maker, operand->name, metric->scope) < 0)
			return error_place(maker->error, "metric '%s'", metric->name);
	}
	maker->metric = NULL;
	return 0;
}

static int add_item(struct maker *maker, const struct item *item, bool in_braces)
{
	bool is_metric = item->kind == ITEM_METRIC;

	if (arrlen(maker->schedule->counters) > PLAN_MAX_DEMANDS)
		return error_set(maker->error, "more than the limit of %d counters are selected",
				 PLAN_MAX_DEMANDS);
	if ((is_metric ? add_metric(maker, item) : add_name(maker, item->name, item->scope)) < 0)
		return -1;
	if (!in_braces)
		close_bundle(maker, is_metric ? item->name : NULL, is_metric);
	return 0;
}

/*
 * Among items with the same name, whether this is the one to use: the user's, or else the one that
 * a lookup finds.
 */
static bool is_preferred(const struct maker *maker, const struct item *item)
{
	const struct item *found = catalog_find(maker->catalog, item->name, NULL);

	if (item->origin >= ORIGIN_VENDOR && found->origin < ORIGIN_VENDOR)
		found = catalog_find(maker->catalog, item->name, item->scope);
	return found == item || ((found->kind == ITEM_METRIC) != (item->kind == ITEM_METRIC) &&
				 same_string(found->scope, item->scope));
}

/* Prefers the kind that was asked for (event or metric), and then items that the user described. */
static const struct item **find_matches(const struct maker *maker,
					const struct selection_term *term)
{
	struct item **items = catalog_items(maker->catalog);
	const struct item **found = NULL;
	int best = 0;

	array_each(each, items) {
		const struct item *item = *each;
		int score = 2 * ((item->kind == ITEM_METRIC) == term->metric) +
			    (item->origin >= ORIGIN_VENDOR);

		if (score < best || !item_matches(item, term->text) || !is_preferred(maker, item))
			continue;
		if (score > best)
			arrfree(found);
		best = score;
		arrput(found, item);
	}
	return found;
}

static int add_unlisted(struct maker *maker, const struct selection_term *term)
{
	if (is_time_operand(term->text))
		return 0;
	if (!term->metric && add_name(maker, term->text, NULL) == 0) {
		if (!term->group)
			close_bundle(maker, NULL, false);
		return 0;
	}
	if (!term->metric && strchr(term->text, '/'))
		return error_place(maker->error, "%s", term->text);
	return no_match(maker, term->text);
}

static int add_term(struct maker *maker, const struct selection_term *term)
{
	const struct item **found = find_matches(maker, term);
	int result = 0;

	if (!found && !strchr(term->text, '/')) {
		if (dialect_load_board(maker->catalog, NULL, "for_items", maker->error) < 0)
			return -1;
		found = find_matches(maker, term);
	}
	if (!found)
		return add_unlisted(maker, term);
	array_each(item, found)
		if (!result)
			result = add_item(maker, *item, term->group);
	arrfree(found);
	return result;
}

static int add_terms(struct maker *maker, const struct selection *selection)
{
	const struct selection_term *end = selection->terms + arrlen(selection->terms),
				    *first = NULL;

	array_each(term, selection->terms) {
		if (add_term(maker, term) < 0)
			return -1;
		if (!first || first->group != term->group)
			first = term;
		if (term->group && (term + 1 == end || term[1].group != term->group))
			close_bundle(maker,
				     arena_printf(&maker->schedule->arena, "{%s%s}", first->text,
						  term == first ? "" : ",..."),
				     false);
	}
	return 0;
}

static int add_all_described(struct maker *maker)
{
	struct item **items = catalog_items(maker->catalog);

	array_each(item, items)
		if ((*item)->origin >= ORIGIN_VENDOR && is_preferred(maker, *item) &&
		    add_item(maker, *item, false) < 0)
			return -1;
	return 0;
}

/* No GPU could run a plan that mixes generations. */
static int check_one_chip(const struct schedule *schedule, struct error *error)
{
	const struct item *first = NULL;

	array_each(counter, schedule->counters) {
		const struct item *item = counter->item;

		if (!item || !item->block || !item->block->chip)
			continue;
		first = first ? first : item;
		if (strcmp(first->block->chip, item->block->chip) != 0)
			return error_set(
				error, "%s is an %s's and %s an %s's; describe one generation only",
				first->name, first->block->chip, item->name, item->block->chip);
	}
	return 0;
}

static bool is_placed_elsewhere(const struct plan *plan, const struct placement *placement)
{
	array_each(pass, plan->passes)
		array_each(other, pass->placements)
			if (other != placement && other->demand == placement->demand)
				return true;
	return false;
}

/* A counter that is in several passes is encoded differently in each, and so is split. */
static void repeat_filter(struct schedule *schedule, const struct pass *pass,
			  struct placement *placement)
{
	ptrdiff_t owner = plan_filter_to_repeat(&schedule->plan, pass, placement);
	struct scheduled_counter copy = schedule->counters[placement->demand];
	struct demand demand = schedule->plan.demands[placement->demand];

	if (owner < 0)
		return;
	pmu_config_copy(copy.config, schedule->counters[owner].config, demand.overwrites);
	if (!is_placed_elsewhere(&schedule->plan, placement)) {
		schedule->counters[placement->demand] = copy;
		return;
	}
	copy.metrics = array_copy(copy.metrics);
	arrput(schedule->counters, copy);
	placement->demand = plan_add_demand(&schedule->plan, demand);
}

static const struct source *source_with_resolver(void)
{
	const struct source *source;

	for (size_t i = 0; (source = source_at(i)); i++)
		if (source->resolver)
			break;
	assert(source);
	return source;
}

int schedule_make(struct schedule *schedule, const struct context *context,
		  const struct selection *selection, struct error *error)
{
	struct maker maker = { schedule, context->catalog, source_with_resolver(), error };
	int result;

	schedule->resolver = maker.source->resolver(context, error);
	if (!schedule->resolver)
		return -1;
	sh_new_arena(maker.known);
	result = selection_is_default(selection) ? add_all_described(&maker)
						 : add_terms(&maker, selection);
	shfree(maker.known);
	arrfree(maker.members);
	if (result < 0 || check_one_chip(schedule, error) < 0 ||
	    plan_solve(&schedule->plan, error) < 0)
		return -1;
	array_each(pass, schedule->plan.passes)
		array_each(placement, pass->placements)
			repeat_filter(schedule, pass, placement);
	return 0;
}

void schedule_free(struct schedule *schedule)
{
	array_each(counter, schedule->counters)
		arrfree(counter->metrics);
	arrfree(schedule->counters);
	arrfree(schedule->bundles);
	arrfree(schedule->choices);
	plan_free(&schedule->plan);
	if (schedule->resolver)
		schedule->resolver->close(schedule->resolver);
	arena_free(&schedule->arena);
}
