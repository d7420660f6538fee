/* aNxx_perfcntrs.json, whose names are resolved against the register XML beside it. */
#include <inttypes.h>
#include <stdio.h>

#include "dialect/adreno.h"
#include "dialect/register_xml.h"

enum { MAX_GROUPS = 256 };

struct reader {
	struct description *file;
	const char *chip;
	struct register_database database;
	bool has_xml;
	json_t *builtin;
	const struct block **groups;
	json_t *json; /* of the group that is being read */
};

static unsigned line_at(const struct reader *reader, const char *key)
{
	return line_of_key(reader->file, reader->json, key);
}

static void report_unknown_register(struct reader *reader, const char *key, const char *name)
{
	struct nearest nearest = { name };

	for (ptrdiff_t i = 0; i < shlen(reader->database.registers); i++)
		nearest_offer(&nearest, reader->database.registers[i].key);
	error_at(reader->file, line_at(reader, key), "unknown register '%s' on %s%s", name,
		 reader->chip, did_you_mean(nearest.best).text);
}

/* "{}" in the name stands for the slot. `shift` is added to the address. */
static bool resolve(struct reader *reader, const char *key, const char *pattern, unsigned slot,
		    uint64_t shift, uint32_t *address)
{
	const char *braces = strstr(pattern, "{}");
	const struct register_definition *found;
	char name[256];

	if (braces)
		snprintf(name, sizeof(name), "%.*s%u%s", (int)(braces - pattern), pattern, slot,
			 braces + 2);
	found = register_find(&reader->database, braces ? name : pattern);
	if (!found) {
		report_unknown_register(reader, key, braces ? name : pattern);
		return false;
	}
	if ((found->offset | found->stride | shift) >> 32 ||
	    (found->offset + slot * found->stride + shift) >> 32) {
		error_at(reader->file, line_at(reader, key),
			 "the address of '%s' is too wide for 32 bits", found->key);
		return false;
	}
	*address = found->offset + slot * found->stride + shift;
	if (found->length && slot * found->stride + shift == found->length * found->stride)
		warning_at(reader->file, line_at(reader, key),
			   "slot %u lies past the end of '%s', which has %" PRIu64 " elements",
			   slot, found->key, found->length);
	return true;
}

struct register_names {
	const char *select, **slices, *counter, *low, *high;
	uint64_t select_offset;
};

static bool read_names(struct reader *reader, struct register_names *names, struct block *group)
{
	struct description *file = reader->file;
	json_t *json = reader->json;

	*names = (struct register_names){
		member_string(file, json, "select"),
		member_strings(file, json, "slice_select"),
		member_string(file, json, "counter"),
		member_string(file, json, "counter_lo"),
		member_string(file, json, "counter_hi"),
		member_unsigned(file, json, "select_offset", 0),
	};
	group->select_count = 1;
	for (const char **slice = names->slices; slice && *slice; slice++) {
		if (group->select_count == SLOT_MAX_SELECTS) {
			error_at(file, line_at(reader, "slice_select"),
				 "more than the limit of %d slice selects", SLOT_MAX_SELECTS - 1);
			return false;
		}
		group->select_count++;
	}
	if (names->counter || (names->low && names->high))
		return names->select;
	error_at(file, line_of(file, json), "group '%s' needs 'counter', or both its halves",
		 group->name);
	return false;
}

static bool resolve_slot(struct reader *reader, const struct register_names *names, unsigned slot,
			 struct slot_registers *out)
{
	if (!resolve(reader, "select", names->select, slot, names->select_offset, out->selects))
		return false;
	for (size_t i = 0; names->slices && names->slices[i]; i++)
		if (!resolve(reader, "slice_select", names->slices[i], slot, names->select_offset,
			     &out->selects[1 + i]))
			return false;
	if (!names->counter)
		return resolve(reader, "counter_lo", names->low, slot, 0, &out->low) &&
		       resolve(reader, "counter_hi", names->high, slot, 0, &out->high);
	if (!resolve(reader, "counter", names->counter, slot, 0, &out->low))
		return false;
	out->high = out->low + 1;
	return true;
}

static void read_registers(struct reader *reader, struct block *group)
{
	struct slot_registers *registers;
	struct register_names names;

	if (!read_names(reader, &names, group) || !reader->has_xml)
		return;
	registers = arena_alloc(catalog_arena(reader->file->catalog),
				group->slot_count * sizeof(*registers));
	for (unsigned slot = 0; slot < group->slot_count; slot++)
		if (!(group->reserved & slot_bit(slot)) &&
		    !resolve_slot(reader, &names, slot, &registers[slot]))
			return;
	group->registers = registers;
}

/* The first usable slot of `group`, below `end`, that has this select; or -1. */
static int slot_with_select(const struct block *group, unsigned end, uint32_t address)
{
	for (unsigned slot = 0; group->registers && slot < end; slot++)
		for (unsigned i = 0; i < group->select_count; i++)
			if (!(group->reserved & slot_bit(slot)) &&
			    group->registers[slot].selects[i] == address)
				return slot;
	return -1;
}

/* Each pipe has its own bank of select registers, so only groups of the same pipe can clash. */
static bool report_clash(struct reader *reader, const struct block *group, unsigned slot,
			 uint32_t address)
{
	array_each(each, reader->groups) {
		const struct block *other = *each;
		int found =
			slot_with_select(other, other == group ? slot : other->slot_count, address);

		if (found < 0 ||
		    (group->pipe && other->pipe && strcmp(group->pipe, other->pipe) != 0))
			continue;
		warning_at(reader->file, line_at(reader, "select"),
			   "select register 0x%04" PRIx32 " of %s slot %u clashes with %s slot %d",
			   address, group->name, slot, other->name, found);
		return true;
	}
	return false;
}

static void check_selects(struct reader *reader, const struct block *group)
{
	for (unsigned slot = 0; group->registers && slot < group->slot_count; slot++)
		for (unsigned i = 0; i < group->select_count; i++)
			if (!(group->reserved & slot_bit(slot)) &&
			    report_clash(reader, group, slot, group->registers[slot].selects[i]))
				return;
}

static void add_enum(struct reader *reader, const struct block *group, const struct element *values)
{
	unsigned line = line_at(reader, "countable_type");

	element_each(value, values) {
		const char *name = element_attribute(value, "name");
		const char *digits = element_attribute(value, "value");
		struct text rest = text_of(empty_if_null(name));
		uint64_t number;

		if (!element_is(value, "value") || !name)
			continue;
		if (text_take(&rest, reader->chip) && text_take(&rest, "_"))
			name = rest.data;
		if (digits && text_to_u64(text_of(digits), &number) && number <= UINT32_MAX)
			adreno_add_countable(reader->file, line, group, name, number);
		else
			error_at(reader->file, line,
				 "countable '%s' needs a value of up to 32 bits", name);
	}
}

static void read_countables(struct reader *reader, const struct block *group, json_t *builtin)
{
	const char *type = member_string(reader->file, reader->json, "countable_type");
	const struct element *values = type ? register_enum(&reader->database, type) : NULL;
	unsigned line = line_at(reader, "countable_type");

	if (values)
		add_enum(reader, group, values);
	else if (reader->has_xml && type)
		error_at(reader->file, line,
			 "unknown countable_type '%s': no XML file has that enum", type);
	else if (builtin)
		adreno_add_listed(reader->file, line, group, reader->builtin, builtin);
	else if (reader->builtin)
		warning_at(reader->file, line, "group '%s' has no built-in countables",
			   group->name);
}

static void read_group(struct reader *reader)
{
	struct description *file = reader->file;
	const char *name = member_copy(file, reader->json, "name");
	json_t *builtin = adreno_section_group(reader->builtin, name);
	struct block *group;

	if (!name)
		return;
	array_each(earlier, reader->groups) {
		if (strcmp((*earlier)->name, name) == 0) {
			error_at(file, line_at(reader, "name"), "duplicate group '%s'", name);
			return;
		}
	}
	group = catalog_add_block(file->catalog);
	*group = (struct block){ name, .chip = reader->chip,
				 .pipe = adreno_member_pipe(file, reader->json),
				 .driver_id = (int)member_unsigned(file, builtin, "kgsl_id", -1) };
	arrput(reader->groups, group);
	member_slots(file, reader->json, "num", group);
	if (!block_open_slots(group))
		warning_at(file, line_at(reader, "num"), "group '%s' has no usable slot", name);
	read_registers(reader, group);
	check_selects(reader, group);
	read_countables(reader, group, builtin);
}

/* The JSON does not name its XML. From A6XX on, the chips share one. */
static void load_xml(struct reader *reader, unsigned generation)
{
	char name[32];

	snprintf(name, sizeof(name), "a%uxx.xml", MIN(generation, 6));
	reader->has_xml = register_database_load(&reader->database, name);
	if (!reader->has_xml)
		warning_at(reader->file, line_of_key(reader->file, reader->file->json, "chip"),
			   "%s is not beside this file, "
			   "so registers are unchecked and countables are %s",
			   name, reader->builtin ? "the built-in ones" : "unknown");
}

void adreno_load(struct description *file)
{
	size_t errors = file->diagnostics->counts[SEVERITY_ERROR], i;
	struct reader reader = { file };
	unsigned generation;
	json_t *groups;

	if (!expect_object(file, file->json, "chip groups", ""))
		return;
	reader.chip = member_copy(file, file->json, "chip");
	generation = reader.chip ? adreno_generation(text_of(reader.chip)) : 0;
	groups = member_array(file, file->json, "groups");
	if (!generation)
		error_at(file, line_of_key(file, file->json, "chip"),
			 "'chip' must be a generation such as A7XX");
	if (json_array_size(groups) > MAX_GROUPS)
		error_at(file, line_of(file, groups), "more than the limit of %d groups",
			 MAX_GROUPS);
	if (errors != file->diagnostics->counts[SEVERITY_ERROR])
		return;

	reader.builtin = adreno_builtin_section(reader.chip);
	register_database_init(&reader.database, file, generation);
	load_xml(&reader, generation);
	/* Broken XML would make every name look unknown. */
	if (errors != file->diagnostics->counts[SEVERITY_ERROR])
		groups = NULL;
	json_array_foreach(groups, i, reader.json)
		if (expect_object(file, reader.json, "name num select countable_type",
				  "reserved select_offset slice_select counter counter_lo "
				  "counter_hi pipe enable clear"))
			read_group(&reader);
	adreno_load_metrics(file, reader.chip);
	register_database_free(&reader.database);
	json_decref(reader.builtin);
	arrfree(reader.groups);
}
