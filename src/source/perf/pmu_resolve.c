/* From the names that people and metrics use to PMUs and config words. */
#include <fnmatch.h>

#include "catalog/metric.h"
#include "source/perf/pmu.h"

struct request {
	struct pmus *pmus;
	struct event_spec spec;
	const char *scope;
	struct pmu_event **events;
	struct error *error;
};

/* A catalog item's terms, if there is one, and then `terms`. */
static int add_event(struct request *request, struct pmu *pmu, const struct item *item,
		     struct text terms)
{
	const struct pmu_layout *layout = pmus_read_layout(request->pmus, pmu);
	struct pmu_event event = { pmu, item, .scale = 1 };
	struct text rest = terms, term;

	if ((item &&
	     pmu_layout_encode(layout, text_of(item->terms), event.config, request->error) < 0) ||
	    pmu_layout_encode(layout, terms, event.config, request->error) < 0)
		return error_place(request->error, "%s", pmu->name);
	while (text_take_until(&rest, ',', &term)) {
		const struct pmu_alias *alias = pmu_layout_alias(layout, term);

		if (alias) {
			event.unit = alias->unit;
			event.scale = alias->scale;
		}
	}
	if (item) {
		event.unit = item->unit;
		event.scale = item->scale;
	}
	event.modifiers = arena_text(&request->pmus->arena, request->spec.modifiers);
	arrput(*request->events, event);
	return 0;
}

/* The described event of this name for this PMU, preferring the request's scope. */
static const struct item *find_item(const struct request *request, const struct pmu *pmu,
				    struct text name)
{
	const struct item *item, *found = NULL;
	char key[256];

	item = catalog_namesakes(request->pmus->context->catalog,
				 text_copy(name, key, sizeof(key)));
	for (; item; item = item->namesake)
		if (item->terms && item_is_from(item, "perf") &&
		    (!found || (request->scope && same_string(item->scope, request->scope))) &&
		    pmus_offers(request->pmus, pmu, item))
			found = item;
	return found;
}

static int resolve_terms(struct request *request)
{
	size_t before = arrlenu(*request->events);
	struct text rest = request->spec.terms, first = { 0 };
	char name[128];
	struct nearest nearest = { text_copy(request->spec.pmu, name, sizeof(name)) };

	text_take_until(&rest, ',', &first);
	array_each(each, request->pmus->list) {
		struct pmu *pmu = *each;
		const struct item *item;

		nearest_offer(&nearest, pmu->name);
		if (!pmu_name_matches(name, pmu->name) && fnmatch(name, pmu->name, 0) != 0 &&
		    !(pmu->is_core && strcmp(name, "cpu") == 0))
			continue;
		item = find_item(request, pmu, first);
		if (add_event(request, pmu, item, item ? rest : request->spec.terms) < 0)
			return -1;
	}
	if (arrlenu(*request->events) > before)
		return 0;
	if (nearest.best)
		return error_set(request->error, "this machine has no PMU '%s'; did you mean '%s'?",
				 name, nearest.best);
	return error_set(request->error, "this machine has no PMU '%s'; is its driver loaded?",
			 name);
}

static int why_not_offered(const struct pmus *pmus, const struct item *item, struct error *error)
{
	const struct pmu *similar = NULL;

	array_each(pmu, pmus->list)
		if (item->pmu ? pmu_name_matches(item->pmu, (*pmu)->name) : (*pmu)->is_core)
			similar = *pmu;
	if (!similar && !item->pmu)
		return error_set(error, "this machine has no PMU for its CPU");
	if (!similar)
		return error_set(
			error,
			"this machine has no %s PMU; on hardware that has one, load its driver",
			item->pmu);
	if (pmu_is_compatible(similar, item->compat))
		return error_set(error, "it is for another kind of CPU");
	return error_set(error, "it is for %s, but %s is %s", item->compat, similar->name,
			 similar->identifier ? similar->identifier : "unidentified");
}

static int unknown_name(const struct request *request)
{
	const struct catalog *catalog = request->pmus->context->catalog;
	char name[256];
	struct nearest nearest = { text_copy(request->spec.terms, name, sizeof(name)) };
	const struct item *item = catalog_find(catalog, name, request->scope);

	if (item && item->terms)
		return why_not_offered(request->pmus, item, request->error);
	if (item && item->kind == ITEM_METRIC)
		return error_set(request->error, "'%s' is a metric: select it with -M", name);
	nearest.best = item ? NULL : catalog_nearest(catalog, name);
	return error_set(request->error, "no PMU here has an event '%s'%s", name,
			 did_you_mean(nearest.best).text);
}

static int resolve_raw(struct request *request)
{
	struct text digits = request->spec.terms;
	uint64_t config;

	if (!text_take(&digits, "r") || !text_take_u64(&digits, 16, &config) || digits.size)
		return unknown_name(request);
	array_each(pmu, request->pmus->list)
		if (strcmp((*pmu)->name, "raw") == 0 &&
		    add_event(request, *pmu, NULL, text_of("")) == 0)
			arrlast(*request->events).config[0] = config;
	return 0;
}

/*
 * Descriptions are tried before sysfs, so that "cycles" does not also match a DDR controller's
 * event.
 */
static int resolve_name(struct request *request)
{
	size_t before = arrlenu(*request->events);
	struct text name = request->spec.terms;

	array_each(pmu, request->pmus->list) {
		const struct item *item = find_item(request, *pmu, name);

		if (item && add_event(request, *pmu, item, text_of("")) < 0)
			return -1;
	}
	if (arrlenu(*request->events) > before)
		return 0;
	array_each(pmu, request->pmus->list)
		if ((*pmu)->present &&
		    pmu_layout_alias(pmus_read_layout(request->pmus, *pmu), name) &&
		    add_event(request, *pmu, NULL, name) < 0)
			return -1;
	return arrlenu(*request->events) > before ? 0 : resolve_raw(request);
}

int pmus_resolve(struct pmus *pmus, const char *spec, const char *scope, struct pmu_event **events,
		 struct error *error)
{
	struct request request = { pmus, event_spec_parse(spec), scope, events, error };

	return request.spec.pmu.size ? resolve_terms(&request) : resolve_name(&request);
}

/* A bit for the one slot that the event must have, or 0. */
static uint64_t tied_slot(const struct pmu_model *model, const uint64_t *config)
{
	array_each(fixed, model->fixed)
		if (fixed->config == config[0])
			return slot_bit(fixed->slot);
	array_each(field, model->slot_fields) {
		uint64_t slot = pmu_field_value(field, config);

		if (slot && slot < model->block.slot_count)
			return slot_bit(slot);
	}
	return 0;
}

/* Of two words, each has its own half. No filter that takes two uses more than 32 bits of one. */
static uint64_t filter_of(const struct pmu_model *model, const uint64_t *config)
{
	uint64_t filter = 0;

	for (unsigned word = 0; word < CONFIG_WORDS; word++)
		if (model->filter_words & 1u << word)
			filter = (filter << 32 | filter >> 32) ^ config[word];
	return filter;
}

struct demand pmu_event_demand(const struct pmu_event *event)
{
	const struct pmu *pmu = event->pmu;
	const struct pmu_model *model = pmu->model;
	const struct block *described = event->item ? event->item->block : NULL;
	struct demand demand = { &pmu->block };

	if (described && strcmp(described->name, event->item->name) == 0)
		return (struct demand){ &pmu->cycle_counter };
	if (!pmu->block.slot_count)
		return (struct demand){ described };
	if (!model)
		return demand;
	demand.slots = tied_slot(model, event->config);
	array_each(config, model->filtered)
		demand.filtered |= pmu->shares_filter &&
				   !((*config ^ event->config[0]) & model->filter_event_bits);
	if (demand.filtered)
		demand.filter = filter_of(model, event->config);
	else if (pmu->shares_filter && model->all_set_filter)
		demand.overwrites = model->filter_words;
	return demand;
}

/* How many PMUs count it; 0 with the error set if none. */
static size_t count_instances(struct pmus *pmus, const char *spec, const char *scope,
			      struct error *error)
{
	struct pmu_event *events = NULL;
	size_t count = pmus_resolve(pmus, spec, scope, &events, error) < 0 ? 0 : arrlenu(events);

	arrfree(events);
	return count;
}

/* As perf does: the same part, and a variant and revision that are no older. */
static bool cpu_is(const struct pmus *pmus, const char *name)
{
	const char *const cpus[] = { name, NULL };
	uint64_t id;

	array_each(pmu, pmus->list)
		if (pmu_is_for_cpus(*pmu, cpus) && text_to_u64(text_of(name), &id))
			return (*pmu)->midr >= id;
	return false;
}

struct expanding {
	struct pmus *pmus;
	const char *scope;
};

static int bind_facts(void *context, const struct operand *operand, struct binding *binding,
		      struct error *error)
{
	const struct expanding *expanding = context;
	struct pmus *pmus = expanding->pmus;

	binding->is_constant = operand->kind != OPERAND_NAME;
	if (operand->kind == OPERAND_LITERAL)
		return pmus_literal(pmus, operand->name, &binding->constant, error);
	if (operand->kind == OPERAND_CPUID)
		binding->constant = cpu_is(pmus, operand->name);
	else if (operand->kind != OPERAND_NAME)
		binding->constant = count_instances(pmus, operand->name, expanding->scope, error);
	if (operand->kind == OPERAND_HAS_EVENT)
		binding->constant = binding->constant > 0;
	return 0;
}

const struct expression *pmus_expand(struct pmus *pmus, const struct item *metric,
				     const struct expression *expression, struct arena *arena,
				     struct error *error)
{
	struct expanding expanding = { pmus, metric->scope };

	return metric_expand(pmus->context->catalog, metric, expression, bind_facts, &expanding,
			     arena, error);
}

static bool metric_is_offered(const struct pmus *pmus, const struct item *metric)
{
	bool compatible = false, right_cpu = false;

	array_each(pmu, pmus->list) {
		compatible |= pmu_is_compatible(*pmu, metric->compat);
		right_cpu |= pmu_is_for_cpus(*pmu, metric->cpus);
	}
	return compatible && right_cpu;
}

static int check_metric(struct pmus *pmus, const struct item *metric, struct error *error)
{
	struct arena arena = { 0 };
	const struct expression *expression;
	int result;

	if (!metric_is_offered(pmus, metric))
		return why_not_offered(pmus, metric, error);
	expression = pmus_expand(pmus, metric, metric->expression, &arena, error);
	result = expression ? 0 : -1;
	for (size_t i = 0; !result && i < expression->operand_count; i++) {
		const char *name = expression->operands[i].name;

		if (!is_time_operand(name) && !count_instances(pmus, name, metric->scope, error))
			result = -1;
	}
	arena_free(&arena);
	return result;
}

static int check_event(struct pmus *pmus, const struct item *item, struct error *error)
{
	uint64_t config[CONFIG_WORDS] = { 0 };

	array_each(pmu, pmus->list)
		if (pmus_offers(pmus, *pmu, item))
			return pmu_layout_encode(pmus_read_layout(pmus, *pmu), text_of(item->terms),
						 config, error);
	return why_not_offered(pmus, item, error);
}

void pmus_mark_availability(struct pmus *pmus)
{
	struct catalog *catalog = pmus->context->catalog;
	struct item **items = catalog_items(catalog);
	struct error error;

	array_each(each, items) {
		struct item *item = *each;
		int result;

		if (!item_is_from(item, "perf") || item->availability != AVAILABILITY_UNKNOWN ||
		    (!item->expression && !item->terms))
			continue;
		result = item->expression ? check_metric(pmus, item, &error)
					  : check_event(pmus, item, &error);
		item_set_reason(item, result < 0 ? arena_string(catalog_arena(catalog), error.text)
						 : NULL);
	}
}
