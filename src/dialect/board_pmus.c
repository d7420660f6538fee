/* A board file's "pmus": the slot rules and layouts of perf PMUs. */
#include "catalog/pmu_layout.h"
#include "dialect/board.h"

#define CONFIG_WORD_NAMES "config config1 config2 config3"
#define LONGEST_OVERFLOW_MS UINT64_C(3600000)

static bool read_bits(struct description *file, json_t *json, const char *key, const char *format,
		      struct pmu_field *field)
{
	if (pmu_field_parse(text_of(format), field))
		return true;
	error_at(file, line_of_key(file, json, key), "'%s' is not a format such as config1:0-7,16",
		 format);
	return false;
}

static void read_fields(struct description *file, json_t *formats, struct pmu_layout *layout)
{
	const char *name;
	json_t *value;

	json_object_foreach(formats, name, value) {
		struct pmu_field field = { arena_string(catalog_arena(file->catalog), name) };
		const char *format = member_string(file, formats, name);

		if (format && read_bits(file, formats, name, format, &field))
			arrput(layout->fields, field);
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

static unsigned read_filter_words(struct description *file, json_t *json)
{
	unsigned words = 0;

	for (const char **name = member_strings(file, json, "word"); name && *name; name++) {
		int word = word_index(CONFIG_WORD_NAMES, *name);

		if (word < 0)
			error_at(file, line_of_key(file, json, "word"),
				 "'word' must be among: " CONFIG_WORD_NAMES);
		else
			words |= 1u << word;
	}
	if (__builtin_popcount(words) > 2)
		error_at(file, line_of_key(file, json, "word"), "a filter has at most two words");
	return words;
}

static void read_filter(struct description *file, json_t *json, struct pmu_model *model)
{
	struct pmu_field event = { .bits = UINT64_MAX };
	const char *bits;

	if (!json || !expect_object(file, json, "events word", "event_bits set_by_all unless"))
		return;
	bits = member_string(file, json, "event_bits");
	if (bits)
		read_bits(file, json, "event_bits", bits, &event);
	model->filter_event_bits = event.bits;
	for (const char **terms = member_strings(file, json, "events"); terms && *terms; terms++)
		arrput(model->filtered, encode(file, json, "events", &model->layout, *terms));
	model->filter_words = read_filter_words(file, json);
	model->all_set_filter = member_bool(file, json, "set_by_all", false);
	model->filter_unless = member_copy(file, json, "unless");
}

static void read_slot_fields(struct description *file, json_t *json, struct pmu_model *model)
{
	struct pmu_field field = { 0 };

	for (const char **bits = member_strings(file, json, "slot_bits"); bits && *bits; bits++)
		if (read_bits(file, json, "slot_bits", *bits, &field))
			arrput(model->slot_fields, field);
}

static void read_identities(struct description *file, json_t *array, struct pmu_model *model)
{
	json_t *json;
	size_t i;

	json_array_foreach(array, i, json)
		if (expect_object(file, json, "identifier compatible", "capability"))
			arrput(model->identities,
			       ((struct pmu_identity){ member_copy(file, json, "identifier"),
						       member_copy(file, json, "compatible"),
						       member_copy(file, json, "capability") }));
}

static void read_model(struct description *file, json_t *json)
{
	struct pmu_model *model = arena_alloc(catalog_arena(file->catalog), sizeof(*model));
	struct pmu_knowledge *knowledge = catalog_pmus(file->catalog);
	const char *instance = member_copy(file, json, "instance");
	uint64_t overflow_ms = member_unsigned(file, json, "overflow_ms", 0);

	model->name = member_copy(file, json, "name");
	if (!model->name)
		return;
	model->instance = instance ? instance : model->name;
	member_slots(file, json, "slots", &model->block);
	read_fields(file, member_object(file, json, "format"), &model->layout);
	read_aliases(file, member_object(file, json, "events"), &model->layout);
	read_fixed(file, member_object(file, json, "fixed"), model);
	read_filter(file, member_object(file, json, "filter"), model);
	read_slot_fields(file, json, model);
	read_identities(file, member_array(file, json, "identify"), model);
	model->identifiers = member_strings(file, json, "identifier");
	model->overflow_ns = (int64_t)MIN(overflow_ms, LONGEST_OVERFLOW_MS) * NS_PER_MS;
	if (file->builtin)
		arrput(knowledge->models, model);
	else
		arrins(knowledge->models, 0, model);
}

void board_pmus_load(struct description *file, json_t *section)
{
	read_objects(file, "pmus", "name",
		     "instance identifier identify slots reserved slot_bits format events "
		     "fixed filter overflow_ms comment",
		     read_model);
}
