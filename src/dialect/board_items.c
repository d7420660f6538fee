/* A board file's "items": counters, events and metrics. */
#include "dialect/board.h"
#include "dialect/board_series.h"

enum { MAX_DEPTH = 8 };

static void inherit(struct description *file, json_t *json, const char *key, const char **value)
{
	const char *own = member_copy(file, json, key);

	if (own)
		*value = own;
}

static void read_chart(struct description *file, json_t *json, struct item *item)
{
	if (!json ||
	    !expect_object(file, json, "", "title label rendering composition display colour"))
		return;
	inherit(file, json, "title", &item->chart.title);
	inherit(file, json, "label", &item->chart.label);
	inherit(file, json, "rendering", &item->chart.rendering);
	inherit(file, json, "composition", &item->chart.composition);
	inherit(file, json, "display", &item->chart.display);
	item->chart.colour = member_unsigned(file, json, "colour", item->chart.colour) & 0xffffff;
}

static void read_members(struct description *file, json_t *json, struct item *item)
{
	item->kind = member_choice(file, json, "kind", ITEM_KINDS, item->kind);
	item->class = member_choice(file, json, "class", ITEM_CLASSES, item->class);
	inherit(file, json, "source", &item->source);
	inherit(file, json, "group", &item->group);
	inherit(file, json, "description", &item->description);
	inherit(file, json, "engine", &item->engine);
	item->engine_class = member_engine_class(file, json, item->engine_class);
	inherit(file, json, "quantity", &item->quantity);
	inherit(file, json, "unit", &item->unit);
	inherit(file, json, "pmu", &item->pmu);
	inherit(file, json, "compat", &item->compat);
	inherit(file, json, "word", &item->word);
	inherit(file, json, "terms", &item->terms);
	inherit(file, json, "metric_groups", &item->metric_groups);
	if (json_is_string(json_object_get(json, "source")) && !file->builtin)
		description_knows(
			file, line_of_key(file, json, "source"), "source", item->source,
			"perf adreno mali_gpu mali_video ttrace eventlib ftrace files fdinfo");
	item->scale = member_real(file, json, "scale", item->scale);
	item->peak = member_real(file, json, "peak", item->peak);
	item->aggregate = member_bool(file, json, "aggregate", item->aggregate);
	item->cores = member_unsigned(file, json, "cores", item->cores);
	read_chart(file, member_object(file, json, "chart"), item);
}

static const struct expression *read_formula(struct description *file, json_t *json,
					     const char *key)
{
	const char *formula = member_string(file, json, key);

	if (!formula)
		return NULL;
	return description_compile(file, line_of_key(file, json, key), key, formula);
}

static void add_item(struct description *file, json_t *json, struct item *item)
{
	item->name = member_copy(file, json, "name");
	item->has_code = json_object_get(json, "code");
	item->code = member_unsigned(file, json, "code", 0);
	item->unit = base_unit(item->unit, &item->scale);
	item->threshold = read_formula(file, json, "threshold");
	item->expression = read_formula(file, json, "formula");
	if (item->expression)
		item->kind = ITEM_METRIC;
	else if (item->kind == ITEM_METRIC && !json_object_get(json, "formula"))
		error_at(file, line_of(file, json), "a metric needs a 'formula'");
	item->definition_line = line_of_key(file, json, item->expression ? "formula" : "terms");
	if (item->name && (item->expression || item->kind != ITEM_METRIC))
		description_add(file, line_of_key(file, json, "name"), item);
}

/* An entry with "items" of its own only hands its members down to them. */
static void read_entries(struct description *file, json_t *parent, const struct item *inherited,
			 unsigned depth)
{
	json_t *entries = member_array(file, parent, "items"), *json;
	size_t i;

	if (depth == MAX_DEPTH) {
		error_at(file, line_of(file, parent), "nested deeper than the limit of %d levels",
			 MAX_DEPTH);
		return;
	}
	json_array_foreach(entries, i, json) {
		bool is_family = json_object_get(json, "items");
		struct item item = *inherited;

		if (!expect_object(file, json, is_family ? "items" : "name",
				   "description formula engine terms kind class source group unit "
				   "quantity pmu compat metric_groups scale peak aggregate cores "
				   "chart threshold code word engine_class comment"))
			continue;
		read_members(file, json, &item);
		if (is_family)
			read_entries(file, json, &item, depth + 1);
		else
			add_item(file, json, &item);
	}
}

void board_items_load(struct description *file, json_t *section)
{
	read_entries(file, file->json, &(struct item){ .scale = 1, .origin = ORIGIN_BOARD }, 0);
}
