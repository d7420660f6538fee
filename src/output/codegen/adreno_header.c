/* A C header with one Adreno chip's resolved counters. */
#include <inttypes.h>

#include "dialect/register_xml.h"
#include "output/codegen/c_header.h"

static const char types[] =
	"#ifndef ADRENO_PERFCNTR_TYPES\n"
	"#define ADRENO_PERFCNTR_TYPES\n\n"
	"/* Addresses count 32-bit words. */\n"
	"struct adreno_counter {\n"
	"\tuint32_t slot;\n"
	"\tuint32_t select;\n"
	"\tuint32_t slice_selects[2]; /* 0 where there is none */\n"
	"\tuint32_t counter_lo, counter_hi;\n"
	"};\n\n"
	"struct adreno_countable {\n"
	"\tconst char *name;\n"
	"\tuint32_t value;\n"
	"};\n\n"
	"struct adreno_group {\n"
	"\tconst char *name;\n"
	"\tconst char *pipe;\n"
	"\tconst struct adreno_counter *counters; /* reserved slots are left out */\n"
	"\tuint32_t num_counters;\n"
	"\tconst struct adreno_countable *countables;\n"
	"\tuint32_t num_countables;\n"
	"};\n\n"
	"#endif\n";

struct table_writer {
	struct buffer *out;
	struct buffer groups; /* the rows of the last table */
	unsigned generation;
};

/* Closes an array, and refers to it from the group's row. C has no empty array. */
static void finish_array(struct table_writer *writer, const char *kind, size_t index, size_t count)
{
	if (!count) {
		buffer_puts(&writer->groups, ", 0, 0");
		return;
	}
	buffer_puts(writer->out, "};\n");
	buffer_printf(&writer->groups, ", a%uxx_%ss_%zu, %zu", writer->generation, kind, index,
		      count);
}

static void start_array(struct table_writer *writer, const char *kind, size_t index,
			const struct block *group)
{
	buffer_putc(writer->out, '\n');
	put_c_comment(writer->out, group->name);
	buffer_printf(writer->out, "\nstatic const struct adreno_%s a%uxx_%ss_%zu[] = {\n", kind,
		      writer->generation, kind, index);
}

static void put_counters(struct table_writer *writer, size_t index, const struct block *group)
{
	size_t count = 0;

	for (unsigned slot = 0; slot < group->slot_count; slot++) {
		const struct slot_registers *at = &group->registers[slot];

		if (group->reserved & slot_bit(slot))
			continue;
		if (!count++)
			start_array(writer, "counter", index, group);
		buffer_printf(writer->out,
			      "\t{ %u, 0x%04" PRIx32 ", { 0x%04" PRIx32 ", 0x%04" PRIx32
			      " }, 0x%04" PRIx32 ", 0x%04" PRIx32 " },\n",
			      slot, at->selects[0], at->selects[1], at->selects[2], at->low,
			      at->high);
	}
	finish_array(writer, "counter", index, count);
}

static void put_countables(struct table_writer *writer, size_t index, const struct block *group,
			   struct item **items)
{
	size_t count = 0;

	array_each(item, items) {
		if ((*item)->block != group)
			continue;
		if (!count++)
			start_array(writer, "countable", index, group);
		buffer_puts(writer->out, "\t{ ");
		put_c_string(writer->out, (*item)->name + strlen(group->name) + 1);
		buffer_printf(writer->out, ", %" PRIu64 " },\n", (*item)->code);
	}
	finish_array(writer, "countable", index, count);
}

static int check_groups(struct block **groups, struct error *error)
{
	array_each(group, groups) {
		if (!same_string((*group)->chip, groups[0]->chip))
			return error_set(error, "name one chip's description at a time");
		if (!(*group)->registers)
			return error_set(
				error,
				"the addresses of group '%s' are unknown: put the register XML "
				"(a%uxx.xml and what it imports) beside the file",
				(*group)->name, MIN(6, adreno_generation(text_of((*group)->chip))));
	}
	return 0;
}

int write_adreno_header(struct buffer *out, const struct catalog *catalog, struct error *error)
{
	struct block **groups = catalog_blocks(catalog);
	unsigned generation = adreno_generation(text_of(groups[0]->chip));
	struct table_writer writer = { out, .generation = generation };

	if (check_groups(groups, error) < 0)
		return -1;
	buffer_printf(
		out,
		"/* Written by `socscope gen`: edit the description, not this file. */\n"
		"#ifndef A%uXX_PERFCNTRS_H\n#define A%uXX_PERFCNTRS_H\n\n#include <stdint.h>\n\n%s",
		generation, generation, types);
	for (size_t i = 0; i < arrlenu(groups); i++) {
		buffer_puts(&writer.groups, "\t{ ");
		put_c_string(&writer.groups, groups[i]->name);
		buffer_printf(&writer.groups, ", \"%s\"",
			      groups[i]->pipe ? groups[i]->pipe : "NONE");
		put_counters(&writer, i, groups[i]);
		put_countables(&writer, i, groups[i], catalog_items(catalog));
		buffer_puts(&writer.groups, " },\n");
	}
	buffer_printf(
		out,
		"\n#define A%uXX_NUM_GROUPS %zu\n\n"
		"static const struct adreno_group a%uxx_groups[] __attribute__((unused)) = {\n"
		"%s};\n\n#endif\n",
		generation, arrlenu(groups), generation, buffer_string(&writer.groups));
	buffer_free(&writer.groups);
	return 0;
}
