/* A board file's "pmus": the slot rules and layouts of perf PMUs. */
#include "catalog/pmu_layout.h"
#include "dialect/board.h"

static void read_fields(struct description *file, json_t *formats, struct pmu_layout *layout)
{
	const char *name;
	json_t *value;

	json_object_foreach(formats, name, value) {
		struct pmu_field field = { arena_string(catalog_arena(file->catalog), name) };
		const char *format = member_string(file, formats, name);

		if (format && pmu_field_parse(text_of(format), &field))
			arrput(layout->fields, field);
		else if (format)
			error_at(file, line_of(file, value),
				 "'%s' is not a format such as config1:0-7,16", format);
	}
}

static uint64_t encode(struct description *file, json_t *json, const char *key,
		       const struct pmu_layout *layout, const char *terms)
{
	uint64_t config[CONFIG_WORDS] = { 0 };
	struct error error;

	if (pmu_layout_encode(layout, text_of(terms), config, &error) < 0)
		error_at(file, line_of_key(file, json, key), "%s", error.text);
	return config[0];
}

static void read_aliases(struct description *file, json_t *events, struct pmu_layout *layout)
{
	const char *name;
	json_t *value;

	json_object_foreach(events, name, value) {
		struct pmu_alias alias = { arena_string(catalog_arena(file->catalog), name),
					   member_copy(file, events, name), .scale = 1 };

		if (alias.terms) {
			encode(file, events, name, &(struct pmu_layout){ layout->fields },
			       alias.terms);
			arrput(layout->aliases, alias);
		}
	}
}

static void read_fixed(struct description *file, json_t *json, struct pmu_model *model)
{
	const char *terms;
	json_t *value;

	json_object_foreach(json, terms, value) {
		uint64_t slot = member_unsigned(file, json, terms, 0);
		struct fixed_counter fixed = { encode(file, json, terms, &model->layout, terms),
					       slot };

		if (slot >= model->block.slot_count) {
			error_at(file, line_of_key(file, json, terms),
				 "the slot of '%s' is out of range: there are %u", terms,
				 model->block.slot_count);
			continue;
		}
		model->block.reserved |= slot_bit(slot);
		arrput(model->fixed, fixed);
	}
}

static void read_filter(struct description *file, json_t *json, struct pmu_model *model)
{
	if (!json || !expect_object(file, json, "events word", "unless"))
		return;
	for (const char **terms = member_strings(file, json, "events"); terms && *terms; terms++)
		arrput(model->filtered, encode(file, json, "events", &model->layout, *terms));
	model->filter_word = member_choice(file, json, "word", "config config1 config2 config3", 0);
	model->filter_unless = member_copy(file, json, "unless");
}

static void read_model(struct description *file, json_t *json)
{
	struct pmu_model *model = arena_alloc(catalog_arena(file->catalog), sizeof(*model));
	struct pmu_knowledge *knowledge = catalog_pmus(file->catalog);
	const char *instance = member_copy(file, json, "instance");

	model->name = member_copy(file, json, "name");
	if (!model->name)
		return;
	model->instance = instance ? instance : model->name;
	member_slots(file, json, "slots", &model->block);
	read_fields(file, member_object(file, json, "format"), &model->layout);
	read_aliases(file, member_object(file, json, "events"), &model->layout);
	read_fixed(file, member_object(file, json, "fixed"), model);
	read_filter(file, member_object(file, json, "filter"), model);
	if (file->builtin)
		arrput(knowledge->models, model);
	else
		arrins(knowledge->models, 0, model);
}

void board_pmus_load(struct description *file, json_t *section)
{
	json_t *models = member_array(file, file->json, "pmus"), *json;
	size_t i;

	json_array_foreach(models, i, json)
		if (expect_object(file, json, "name",
				  "instance slots reserved format events fixed filter comment"))
			read_model(file, json);
}
