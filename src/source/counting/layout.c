#include <jansson.h>

#include "source/counting/layout.h"

#define MAX_SIZE (8 * MIB)

/* A series' members that are strings, under their keys in the stored form. */
static const struct {
	const char *key;
	size_t offset;
} strings[] = {
	{ "name", offsetof(struct counts_series, series.name) },
	{ "formula", offsetof(struct counts_series, formula) },
	{ "engine", offsetof(struct counts_series, series.engine) },
	{ "engine_class", offsetof(struct counts_series, series.engine_class) },
	{ "quantity", offsetof(struct counts_series, series.quantity) },
	{ "unit", offsetof(struct counts_series, series.unit) },
	{ "method", offsetof(struct counts_series, series.method) },
	{ "description", offsetof(struct counts_series, series.description) },
	{ "title", offsetof(struct counts_series, series.hints.title) },
	{ "rendering", offsetof(struct counts_series, series.hints.rendering) },
	{ "composition", offsetof(struct counts_series, series.hints.composition) },
	{ "display", offsetof(struct counts_series, series.hints.display) },
};

static const char **string_of(struct counts_series *series, size_t index)
{
	return (const char **)(void *)((char *)series + strings[index].offset);
}

void counts_layout_free(struct counts_layout *layout)
{
	arrfree(layout->groups);
	arrfree(layout->counters);
	arrfree(layout->series);
	arena_free(&layout->arena);
}

size_t counts_add_group(struct counts_layout *layout, bool rotates)
{
	arrput(layout->groups, ((struct counts_group){ arrlenu(layout->counters), 0, rotates }));
	return arrlenu(layout->groups) - 1;
}

size_t counts_add_counter(struct counts_layout *layout, const char *name)
{
	arrput(layout->counters, arena_string(&layout->arena, name));
	arrlast(layout->groups).count++;
	return arrlenu(layout->counters) - 1;
}

int counts_add_series(struct counts_layout *layout, const struct item *item, const char *method,
		      const struct expression *expression, const struct counts_input *inputs,
		      struct error *error)
{
	bool adds_up = !expression || expression_is_linear(expression);
	struct counts_series added = {
		.series = {
			.name = item->name,
			.kind = adds_up ? SERIES_AMOUNT : SERIES_LEVEL,
			.engine = item->engine,
			.engine_class = item->engine_class,
			.quantity = item->quantity,
			.unit = item->unit,
			.method = method,
			.description = item->description,
			.peak = item->peak,
			.aggregate = item->aggregate,
			.hints = { item->chart.title, item->chart.rendering, item->chart.composition,
				   item->chart.display, item->chart.colour },
		},
		.scale = item->scale,
	};
	struct buffer formula = { 0 };
	int result = formula_write(&formula, expression, inputs, error);

	added.formula = arena_text(&layout->arena, buffer_text(&formula));
	buffer_free(&formula);
	if (result == 0 && !layout->groups)
		result = error_set(error, "it depends on no counter");
	/* Nothing is recorded that could not be read back. */
	if (result < 0 || !expression_compile(&layout->arena, added.formula, error))
		return error_place(error, "%s", item->name);
	arrput(layout->series, added);
	return 0;
}

static int check_limits(size_t groups, size_t counters, size_t series, struct error *error)
{
	if (groups > COUNTS_MAX_GROUPS || counters > COUNTS_MAX_COUNTERS ||
	    series > COUNTS_MAX_SERIES)
		return error_set(error,
				 "too much is selected: the limits are %d figures, "
				 "from %d counters in %d groups",
				 COUNTS_MAX_SERIES, COUNTS_MAX_COUNTERS, COUNTS_MAX_GROUPS);
	return 0;
}

static int check_size(size_t size, struct error *error)
{
	if (size > MAX_SIZE)
		return error_set(error, "the list of counters is larger than the limit of %zu MiB",
				 MAX_SIZE / MIB);
	return 0;
}

static json_t *write_group(const struct counts_layout *layout, const struct counts_group *group)
{
	json_t *names = json_array();

	for (size_t i = 0; i < group->count; i++)
		json_array_append_new(names,
				      json_string_nocheck(layout->counters[group->first + i]));
	return json_pack("{sb so}", "rotates", group->rotates, "counters", names);
}

static json_t *write_series(struct counts_series *each)
{
	const struct series *series = &each->series;
	json_t *json = json_pack("{sb sf sf sb sI}", "level", series->kind == SERIES_LEVEL, "scale",
				 each->scale, "peak", series->peak, "aggregate", series->aggregate,
				 "colour", (json_int_t)series->hints.colour);

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		if (*string_of(each, i))
			json_object_set_new(json, strings[i].key,
					    json_string_nocheck(*string_of(each, i)));
	return json;
}

static int put_json(const char *data, size_t size, void *out)
{
	buffer_put(out, data, size);
	return 0;
}

int counts_layout_write(const struct counts_layout *layout, struct buffer *out, struct error *error)
{
	json_t *groups = json_array(), *series = json_array();
	json_t *json = json_pack("{so so}", "groups", groups, "series", series);
	int result = check_limits(arrlenu(layout->groups), arrlenu(layout->counters),
				  arrlenu(layout->series), error);

	array_each(group, layout->groups)
		json_array_append_new(groups, write_group(layout, group));
	array_each(each, layout->series)
		if (json_array_append_new(series, write_series(each)) < 0)
			result = error_set(error, "%s: its scale is not finite", each->series.name);
	if (result == 0 && json_dump_callback(json, put_json, out, JSON_COMPACT) < 0)
		result = error_set(error, "the name of a counter is not UTF-8");
	json_decref(json);
	return result < 0 ? -1 : check_size(out->size, error);
}

static bool read_group(struct counts_layout *layout, json_t *json)
{
	json_t *names, *name;
	int rotates;
	size_t i;

	if (json_unpack(json, "{sb so}", "rotates", &rotates, "counters", &names) < 0)
		return false;
	counts_add_group(layout, rotates);
	json_array_foreach(names, i, name)
		counts_add_counter(layout, json_string_value(name));
	return json_is_array(names) && (json_array_size(names) || !rotates);
}

static bool read_series(struct counts_layout *layout, json_t *json)
{
	struct counts_series added = { 0 };
	int level, aggregate, colour;

	if (json_unpack(json, "{sb sF sF sb si}", "level", &level, "scale", &added.scale, "peak",
			&added.series.peak, "aggregate", &aggregate, "colour", &colour) < 0)
		return false;
	added.series.kind = level ? SERIES_LEVEL : SERIES_AMOUNT;
	added.series.aggregate = aggregate;
	added.series.hints.colour = colour & 0xffffff;
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		*string_of(&added, i) = arena_string(
			&layout->arena, json_string_value(json_object_get(json, strings[i].key)));
	arrput(layout->series, added);
	return added.series.name && added.formula;
}

int counts_layout_read(struct counts_layout *layout, struct text stored, struct error *error)
{
	json_t *json, *groups, *series, *each;
	bool sound;
	size_t i;

	if (check_size(stored.size, error) < 0)
		return -1;
	json = json_loadb(stored.data, stored.size, 0, NULL);
	groups = json_object_get(json, "groups");
	series = json_object_get(json, "series");
	sound = json_is_array(groups) && json_is_array(series);
	json_array_foreach(groups, i, each)
		sound = sound && read_group(layout, each);
	json_array_foreach(series, i, each)
		sound = sound && read_series(layout, each);
	json_decref(json);
	if (!sound)
		return error_set(error, "the list of counters is damaged");
	return check_limits(arrlenu(layout->groups), arrlenu(layout->counters),
			    arrlenu(layout->series), error);
}
