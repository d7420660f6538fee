/* A board file's "adreno": one chip's groups and countables, already resolved. */
#include <stdio.h>

#include "base/embedded.h"
#include "dialect/adreno.h"
#include "dialect/board.h"
#include "dialect/dialect.h"
#include "dialect/register_xml.h"

void adreno_add_countable(struct description *file, unsigned line, const struct block *group,
			  const char *name, uint64_t number)
{
	struct item item = {
		.name = arena_printf(catalog_arena(file->catalog), "%s.%s", group->name, name),
		.source = "adreno",
		.group = group->name,
		.engine = "GPU",
		.has_code = true,
		.code = number,
		.block = group,
		.compat = group->chip,
		.scope = group->chip,
	};

	description_add(file, line, &item);
}

json_t *adreno_builtin_section(const char *chip)
{
	struct arena arena = { 0 };
	json_t *board, *section;
	struct text text;
	char name[32];

	snprintf(name, sizeof(name), "adreno-a%uxx.json", adreno_generation(text_of(chip)));
	text = embedded_read(embedded_data, name, &arena);
	board = text.size ? json_loadb(text.data, text.size, 0, NULL) : NULL;
	section = json_incref(json_object_get(board, "adreno"));
	json_decref(board);
	arena_free(&arena);
	return section;
}

void adreno_load_metrics(struct description *file, const char *chip)
{
	struct error none; /* older chips have no such file */
	char name[32];

	snprintf(name, sizeof(name), "adreno-metrics-a%uxx", adreno_generation(text_of(chip)));
	dialect_load_builtin(file->catalog, name, &none);
}

json_t *adreno_section_group(json_t *section, const char *name)
{
	json_t *entry;
	size_t i;

	json_array_foreach(json_object_get(section, "groups"), i, entry)
		if (same_string(json_string_value(json_object_get(entry, "name")), name))
			return entry;
	return NULL;
}

/* Names count up from 0, or from the last NAME=NUMBER. A leading '*' stands for the prefix. */
void adreno_add_listed(struct description *file, unsigned line, const struct block *group,
		       json_t *section, json_t *entry)
{
	const char *list_name = member_string(file, entry, "countables"), *prefix;
	json_t *list = json_object_get(member_object(file, section, "countables"),
				       list_name ? list_name : group->name);
	uint64_t number = 0;

	if (!list) {
		error_at(file, line, "group '%s' has no list in 'countables'", group->name);
		return;
	}
	if (!expect_object(file, list, "names", "prefix"))
		return;
	prefix = member_string(file, list, "prefix");
	for (const char **row = member_strings(file, list, "names"); row && *row; row++) {
		struct text rest = text_of(*row), word, stem = { 0 };
		char name[192];

		while (text_take_word(&rest, &word)) {
			bool prefixed = text_take(&word, "*") && prefix;

			text_take_until(&word, '=', &stem);
			snprintf(name, sizeof(name), "%s%.*s", prefixed ? prefix : "",
				 TEXT_ARGS(stem));
			if (word.size && !text_to_u64(word, &number))
				error_at(file, line, "the number of '%s' is not a number", name);
			adreno_add_countable(file, line, group, name, number++);
		}
	}
}

const char *adreno_member_pipe(struct description *file, json_t *object)
{
	return member_choice(file, object, "pipe", "NONE BR BV LPAC", 0)
		       ? member_copy(file, object, "pipe")
		       : NULL;
}

/* Selects lie side by side, and counters take two words each. */
static void read_registers(struct description *file, json_t *entry, struct block *group)
{
	json_t *selects = member_array(file, entry, "selects");
	uint64_t counter = member_unsigned(file, entry, "counter", 0), bases[SLOT_MAX_SELECTS];
	struct slot_registers *registers;

	group->select_count = MIN(json_array_size(selects), SLOT_MAX_SELECTS);
	for (unsigned i = 0; i < group->select_count; i++) {
		if (!value_to_unsigned(json_array_get(selects, i), &bases[i])) {
			error_at(file, line_of(file, selects), "'selects' must be addresses");
			return;
		}
	}
	if (!group->select_count)
		return;
	registers =
		arena_alloc(catalog_arena(file->catalog), group->slot_count * sizeof(*registers));
	for (unsigned slot = 0; slot < group->slot_count; slot++) {
		for (unsigned i = 0; i < group->select_count; i++)
			registers[slot].selects[i] = bases[i] + slot;
		registers[slot].low = counter + 2 * slot;
		registers[slot].high = registers[slot].low + 1;
	}
	group->registers = registers;
}

static void read_group(struct description *file, json_t *section, json_t *entry, const char *chip)
{
	const char *name = member_copy(file, entry, "name");
	struct block *group;

	if (!name)
		return;
	group = catalog_add_block(file->catalog);
	*group = (struct block){ name, .chip = chip, .pipe = adreno_member_pipe(file, entry),
				 .driver_id = (int)member_unsigned(file, entry, "kgsl_id", -1) };
	member_slots(file, entry, "slots", group);
	read_registers(file, entry, group);
	adreno_add_listed(file, line_of(file, entry), group, section, entry);
}

static bool is_described(struct catalog *catalog, const char *chip)
{
	struct block **blocks = catalog_blocks(catalog);

	array_each(block, blocks)
		if (same_string((*block)->chip, chip))
			return true;
	return false;
}

void board_adreno_load(struct description *file, json_t *section)
{
	json_t *groups, *entry;
	const char *chip;
	size_t i;

	if (!expect_object(file, section, "chip groups countables", ""))
		return;
	chip = member_copy(file, section, "chip");
	if (!chip || (file->builtin && is_described(file->catalog, chip)))
		return;
	groups = member_array(file, section, "groups");
	json_array_foreach(groups, i, entry)
		if (expect_object(file, entry, "name slots",
				  "reserved pipe kgsl_id selects counter countables"))
			read_group(file, section, entry, chip);
	adreno_load_metrics(file, chip);
}
