/* gator's events XML. An event with no `counter` is named SET:CODE, as on gatord's command line. */
#include <inttypes.h>
#include <math.h>

#include "catalog/mali.h"
#include "dialect/gator.h"

#define EVENT_ATTRIBUTES                                                                           \
	"event title name description units counter advanced option_set class display "            \
	"multiplier modifier per_cpu supports_event_based_sampling event_based_sampling cores "    \
	"color series_composition rendering_type average_selection average_cores percentage "      \
	"derived proc path regex tracepoint arg enable flag alias operation metric"

/* In the order of perf's numbers. */
#define SOFTWARE_EVENTS                                                                            \
	"CPU_CLOCK TASK_CLOCK PAGE_FAULTS CONTEXT_SWITCHES CPU_MIGRATIONS PAGE_FAULTS_MIN "        \
	"PAGE_FAULTS_MAJ ALIGNMENT_FAULTS EMULATION_FAULTS"

struct reader {
	struct description *file;
	struct arena *arena;
	struct {
		char *key;
		const struct block *value;
	} * sets;
	struct {
		char *key;
		const struct element *value;
	} * option_sets;
	/* Of the category that is being read. */
	const struct element *category;
	const struct block *set;
	unsigned unit_count;
};

/* A mistake in one element spoils only its own items, which give it as their reason. */
static const char *confine(struct reader *reader, struct diagnostics_mark mark)
{
	return diagnostics_confine(reader->file->diagnostics, mark, reader->arena);
}

static struct diagnostics_mark mark_of(const struct reader *reader)
{
	return diagnostics_mark(reader->file->diagnostics);
}

static void check_attributes(struct reader *reader, const struct element *element,
			     const char *known)
{
	for (const struct attribute *each = element->attributes; each->key; each++) {
		struct text rest = text_of(each->key);
		uint64_t state;

		if ((text_take(&rest, "activity_color") || text_take(&rest, "activity")) &&
		    text_take_u64(&rest, 10, &state) && !rest.size)
			continue;
		description_knows(reader->file, element->line, "attribute", each->key, known);
	}
}

/* NULL if it is absent, or, with a warning, not one of the choices. */
static const char *choice(struct reader *reader, const struct element *element, const char *key,
			  const char *choices)
{
	const char *value = element_attribute(element, key);

	return value && description_knows(reader->file, element->line, key, value, choices) ? value
											    : NULL;
}

static const struct block *read_counter_set(struct reader *reader, const struct element *element)
{
	const char *name = element_require(reader->file, element, "name");
	struct block *block = catalog_add_block(reader->file->catalog);
	uint64_t listed = 0;

	check_attributes(reader, element, "name count title description");
	element_each(child, element)
		listed += element_is(child, "counter");
	block->name = empty_if_null(name);
	block->slot_count =
		MIN(element_unsigned(reader->file, element, "count", listed), BLOCK_MAX_SLOTS);
	if (shgeti(reader->sets, block->name) >= 0)
		warning_at(reader->file, element->line, "duplicate counter_set '%s'", block->name);
	shput(reader->sets, (char *)block->name, block);
	return block;
}

static double read_factor(struct reader *reader, const struct element *element, const char *key)
{
	const char *value = element_attribute(element, key);
	struct text rest = text_trim(text_of(value ? value : "1"));
	double factor;

	if (text_take_real(&rest, &factor) && !rest.size && factor != 0)
		return factor;
	error_at(reader->file, element->line, "%s '%s' is not a usable number", key, value);
	return 1;
}

static void read_appearance(struct reader *reader, const struct element *event, struct item *item)
{
	const char *class = choice(reader, event, "class", ITEM_CLASSES);
	const char *colour_key = element_attribute(event, "color") ? "color" : "activity_color1";

	item->class = class ? word_index(ITEM_CLASSES, class) : CLASS_DELTA;
	item->kind = item->class == CLASS_INCIDENT ? ITEM_EVENT : ITEM_COUNTER;
	item->scale =
		read_factor(reader, event, "multiplier") / read_factor(reader, event, "modifier");
	item->unit = base_unit(element_attribute(event, "units"), &item->scale);
	item->cores = element_unsigned(reader->file, event, "cores", reader->unit_count);
	item->chart.title = element_attribute(event, "title");
	item->chart.label = element_attribute(event, "name");
	item->chart.display =
		choice(reader, event, "display", "accumulate hertz maximum minimum average");
	item->chart.rendering = choice(reader, event, "rendering_type", "filled line bar");
	item->chart.composition =
		choice(reader, event, "series_composition", "stacked overlay log10");
	item->chart.colour = element_unsigned(reader->file, event, colour_key, 0) & 0xffffff;
}

/* The event's own, then those that it inherits from its category. */
static const struct attribute *read_attributes(struct reader *reader, const struct element *event)
{
	static const char *const inherited[] = { "per_cpu", "supports_event_based_sampling" };
	struct attribute *attributes;
	size_t count = 0;

	while (event->attributes[count].key)
		count++;
	attributes = arena_alloc(reader->arena,
				 (count + ARRAY_SIZE(inherited) + 1) * sizeof(*attributes));
	memcpy(attributes, event->attributes, count * sizeof(*attributes));
	for (size_t i = 0; i < ARRAY_SIZE(inherited); i++) {
		const char *value = element_attribute(reader->category, inherited[i]);

		if (value && !element_attribute(event, inherited[i]))
			attributes[count++] = (struct attribute){ inherited[i], value };
	}
	return attributes;
}

/* A counter set "X_cnt" belongs to the PMU X, and a named event in it has a counter of its own. */
static void bind_to_pmu(struct reader *reader, struct item *item, bool is_fixed)
{
	struct text pmu = text_of(reader->set->name);

	item->block = reader->set;
	if (is_fixed) {
		struct block *own = catalog_add_block(reader->file->catalog);

		*own = (struct block){ item->name, 1 };
		item->block = own;
	}
	if (text_starts(pmu, "ARM_Mali"))
		return;
	pmu.size -= text_ends(pmu, "_cnt") ? strlen("_cnt") : 0;
	item->source = "perf";
	item->pmu = text_is(pmu, "Perf_Hardware") ? "hardware" : arena_text(reader->arena, pmu);
	item->terms = arena_printf(reader->arena, "config=0x%" PRIx64, item->code);
}

/* No attribute names the source: gator's drivers claim counters by prefix. */
static void bind_by_name(struct reader *reader, struct item *item)
{
	struct text name = text_of(item->name), model;
	int number;

	if (text_starts(name, "filesystem_")) {
		item->source = "files";
	} else if (text_starts(name, "ftrace_")) {
		item->source = "ftrace";
	} else if (text_starts(name, "ARM_Mali-V500_")) {
		item->source = "mali_video";
	} else if (text_starts(name, MALI_GATOR_PREFIX "G") &&
		   text_take(&name, MALI_GATOR_PREFIX) && text_take_until(&name, '_', &model) &&
		   name.size) {
		item->source = MALI_SOURCE;
		item->engine = "GPU";
		item->compat = arena_text(reader->arena, model);
		item->word = name.data;
	} else if (text_take(&name, "PERF_COUNT_SW_") &&
		   (number = word_index(SOFTWARE_EVENTS, name.data)) >= 0) {
		item->source = "perf";
		item->pmu = "software";
		item->terms = arena_printf(reader->arena, "config=%d", number);
	}
}

static const char *joined(struct arena *arena, const char *first, const char *separator,
			  const char *second)
{
	if (!first || !second)
		return first ? first : second;
	return arena_printf(arena, "%s%s%s", first, separator, second);
}

static void add_item(struct reader *reader, const struct element *event,
		     const struct element *option, struct item item, const char *mistake)
{
	struct diagnostics_mark mark = mark_of(reader);
	const char *bad_option;
	struct arena *arena = reader->arena;
	const char *counter = element_attribute(event, "counter");

	item.description = element_attribute(event, "description");
	if (option) {
		item.code += element_unsigned(reader->file, option, "event_delta", 0);
		item.chart.label =
			joined(arena, item.chart.label, " ", element_attribute(option, "name"));
		item.description = joined(arena, item.description, ": ",
					  element_attribute(option, "description"));
	}
	bad_option = confine(reader, mark);
	item.name = counter;
	if (!counter || option)
		item.name = arena_printf(arena, "%s:0x%02" PRIx64,
					 counter       ? counter
					 : reader->set ? reader->set->name
						       : item.group,
					 item.code);
	/* Its number is unknown, and must not pass for that of another option. */
	if (bad_option)
		item.name = arena_printf(arena, "%s+%s", item.name,
					 element_attribute(option, "event_delta"));
	if (mistake || bad_option) {
		item.has_code = false;
		item_set_reason(&item, mistake ? mistake : bad_option);
		description_add(reader->file, event->line, &item);
		return;
	}
	if (item.has_code && reader->set)
		bind_to_pmu(reader, &item, counter);
	else
		bind_by_name(reader, &item);
	if (!item.source)
		item_set_reason(&item, "only Arm's gatord can read it");
	description_add(reader->file, event->line, &item);
}

static void read_event(struct reader *reader, const struct element *event)
{
	const char *option_set = element_attribute(event, "option_set");
	const char *group = element_attribute(reader->category, "name");
	const struct element *options = option_set ? shget(reader->option_sets, option_set) : NULL;
	struct item item = { .group = empty_if_null(group) };
	struct diagnostics_mark mark = mark_of(reader);
	bool nameless;
	const char *mistake;

	check_attributes(reader, event, EVENT_ATTRIBUTES);
	item.has_code = element_attribute(event, "event");
	item.code = element_unsigned(reader->file, event, "event", 0);
	nameless = !element_attribute(event, "counter") &&
		   (!item.has_code || mark_of(reader).errors > mark.errors);
	item.attributes = read_attributes(reader, event);
	read_appearance(reader, event, &item);
	if (nameless && !item.has_code)
		error_at(reader->file, event->line, "<event> needs 'counter' or 'event'");
	else if (option_set && !options)
		error_at(reader->file, event->line, "unknown option_set '%s'", option_set);
	mistake = confine(reader, mark);
	if (nameless)
		return;
	if (!options) {
		add_item(reader, event, NULL, item, mistake);
	} else if (arrlen(catalog_items(reader->file->catalog)) < CATALOG_MAX_ITEMS ||
		   !reader->file->diagnostics->counts[SEVERITY_ERROR]) {
		element_each(option, options)
			add_item(reader, event, option, item, mistake);
	}
}

static void read_option_set(struct reader *reader, const struct element *element)
{
	const char *name = element_require(reader->file, element, "name");

	element_each(option, element)
		if (description_knows(reader->file, option->line, "element", option->name,
				      "option"))
			check_attributes(reader, option, "event_delta name description");
	if (name)
		shput(reader->option_sets, (char *)name, element);
}

static void read_category(struct reader *reader, const struct element *category)
{
	const char *set = element_attribute(category, "counter_set");
	struct diagnostics_mark mark = mark_of(reader);

	check_attributes(reader, category,
			 "name counter_set per_cpu supports_event_based_sampling "
			 "event_based_sampling device_instance");
	element_require(reader->file, category, "name");
	reader->category = category;
	reader->set = set ? shget(reader->sets, set) : NULL;
	reader->unit_count = 0;
	if (set && !reader->set)
		warning_at(reader->file, category->line, "unknown counter_set '%s'", set);

	/* Several sets in a category offer its events on several units, each with like slots. */
	element_each(child, category) {
		description_knows(reader->file, child->line, "element", child->name,
				  "event option_set counter_set");
		if (element_is(child, "option_set")) {
			read_option_set(reader, child);
		} else if (element_is(child, "counter_set")) {
			const struct block *block = read_counter_set(reader, child);

			if (!reader->unit_count++)
				reader->set = block;
		}
	}
	confine(reader, mark);
	element_each(child, category)
		if (element_is(child, "event"))
			read_event(reader, child);
}

void gator_events_load(struct description *file, const struct element *parent)
{
	struct reader reader = { file, catalog_arena(file->catalog) };
	struct diagnostics_mark mark = mark_of(&reader);

	/* <spe> describes the fields of CPU samples, which are not counters. */
	element_each(element, parent)
		if (description_knows(file, element->line, "element", element->name,
				      "category counter_set spe") &&
		    element_is(element, "counter_set"))
			read_counter_set(&reader, element);
	confine(&reader, mark);
	element_each(element, parent)
		if (element_is(element, "category"))
			read_category(&reader, element);
	shfree(reader.sets);
	shfree(reader.option_sets);
}
