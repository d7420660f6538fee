#include <inttypes.h>

#include "base/units.h"
#include "output/catalog/schedule.h"
#include "output/encode/json.h"
#include "output/encode/table.h"

static const char *const config_names[CONFIG_WORDS] = { "config", "config1", "config2", "config3" };

/* One placement, with all that is known of it. */
struct row {
	const struct scheduled_counter *counter;
	const struct block *block;		/* or NULL */
	const struct slot_registers *registers; /* or NULL */
	const char *hardware;			/* or NULL */
	int slot;
};

static struct row row_of(const struct schedule *schedule, const struct placement *placement)
{
	struct row row = { &schedule->counters[placement->demand],
			   schedule->plan.demands[placement->demand].block,
			   .slot = placement->slot };

	row.hardware = row.block ? row.block->name : row.counter->pmu;
	if (row.block && row.block->registers)
		row.registers = &row.block->registers[row.slot];
	return row;
}

static void describe_registers(struct buffer *text, const struct row *row)
{
	buffer_printf(text, " select=0x%04" PRIx32, row->registers->selects[0]);
	for (unsigned i = 1; i < row->block->select_count; i++)
		buffer_printf(text, "%s0x%04" PRIx32, i == 1 ? " slices=" : ",",
			      row->registers->selects[i]);
	buffer_printf(text, " counter=0x%04" PRIx32 ",0x%04" PRIx32, row->registers->low,
		      row->registers->high);
}

static void describe_encoding(struct buffer *text, const struct row *row)
{
	const struct scheduled_counter *counter = row->counter;

	if (counter->has_config) {
		for (size_t i = 0; i < CONFIG_WORDS; i++)
			if (!i || counter->config[i])
				buffer_printf(text, "%s%s=0x%" PRIx64, i ? " " : "",
					      config_names[i], counter->config[i]);
	} else if (counter->terms) {
		buffer_puts(text, counter->terms);
	} else if (row->block && counter->item->has_code) {
		buffer_printf(text, "code=%" PRIu64, counter->item->code);
	}
	if (row->block && row->block->pipe)
		buffer_printf(text, " pipe=%s", row->block->pipe);
	if (row->registers)
		describe_registers(text, row);
}

/* A raw event's name only repeats its encoding, so the metrics that use it are shown instead. */
static void describe_use(struct buffer *text, const struct scheduled_counter *counter)
{
	size_t count = arrlenu(counter->metrics);

	if (!count)
		buffer_puts(text, counter->name);
	else if (counter->has_config && !counter->item)
		buffer_puts(text, counter->metrics[0]);
	else
		buffer_printf(text, "%s for %s", counter->name, counter->metrics[0]);
	if (count > 1)
		buffer_printf(text, " and %zu more", count - 1);
}

/* Says whether a perf counter's slot rules are unknown. */
static bool add_row(struct table *table, struct row row, struct buffer *text)
{
	table_cell(table, row.hardware);
	if (row.slot == NO_SLOT)
		table_cell(table, NULL);
	else
		table_cellf(table, "%d", row.slot);
	text->size = 0;
	describe_use(text, row.counter);
	table_cell(table, buffer_string(text));
	text->size = 0;
	describe_encoding(text, &row);
	table_cell(table, buffer_string(text));
	return !row.block && row.counter->pmu && strcmp(row.counter->pmu, "software") != 0;
}

static void write_splits(struct writer *writer, const struct schedule *schedule)
{
	for (ptrdiff_t i = 0; i < arrlen(schedule->bundles); i++) {
		const char *name = schedule->bundles[i].name;
		char *text;

		if (!schedule->plan.bundles[i].split || !name)
			continue;
		text = xasprintf(
			"%s does not fit in one pass, so its counters run at different times.",
			name);
		writer_paragraph(writer, "", text);
		free(text);
	}
}

static const char *chip_of(const struct item *item)
{
	return item->block ? item->block->chip : NULL;
}

static void write_choices(struct writer *writer, const struct schedule *schedule)
{
	array_each(choice, schedule->choices) {
		const char *chip = chip_of(*choice);
		char *text = xasprintf("Several files describe %s. This plan follows %s%s%s; for "
				       "another, name just that file with --describe.",
				       (*choice)->name, (*choice)->path, chip ? ", for the " : "",
				       chip ? chip : "");

		writer_paragraph(writer, "", text);
		free(text);
	}
}

void schedule_write_text(const struct schedule *schedule, struct writer *writer)
{
	struct table table = table_new(">Pass|Hardware|>Slot|Counts|Encoding");
	size_t passes = arrlenu(schedule->plan.passes), counters = arrlenu(schedule->counters);
	struct buffer text = { 0 };
	bool unruled = false;

	writer_line(writer, STYLE_BOLD, "%zu counter%s in %zu pass%s", counters, plural(counters),
		    passes, passes == 1 ? "" : "es");
	for (size_t pass = 0; pass < passes; pass++) {
		array_each(placement, schedule->plan.passes[pass].placements) {
			table_cellf(&table, "%zu", pass + 1);
			unruled |= add_row(&table, row_of(schedule, placement), &text);
		}
	}
	table_finish(&table, writer, NULL);
	buffer_free(&text);
	write_splits(writer, schedule);
	write_choices(writer, schedule);
	if (unruled)
		writer_paragraph(
			writer, "",
			"Where a PMU has no slot, its number of slots is unknown, and the kernel "
			"will rotate what does not fit. A board file's \"pmus\" can give it.");
}

static void put_registers(struct json_out *json, const struct row *row)
{
	put_unsigned(json, "select", row->registers->selects[0]);
	put_array(json, "slice_selects");
	for (unsigned i = 1; i < row->block->select_count; i++)
		put_unsigned(json, NULL, row->registers->selects[i]);
	end_array(json);
	put_unsigned(json, "counter_lo", row->registers->low);
	put_unsigned(json, "counter_hi", row->registers->high);
}

static void put_row(struct json_out *json, struct row row)
{
	const struct scheduled_counter *counter = row.counter;

	put_object(json, NULL);
	put_string(json, "name", counter->name);
	put_string(json, "hardware", row.hardware);
	if (row.slot == NO_SLOT)
		put_null(json, "slot");
	else
		put_signed(json, "slot", row.slot);
	if (counter->item && counter->item->has_code)
		put_unsigned(json, "code", counter->item->code);
	for (size_t i = 0; counter->has_config && i < CONFIG_WORDS; i++)
		put_unsigned(json, config_names[i], counter->config[i]);
	if (row.block && row.block->chip)
		put_string(json, "pipe", row.block->pipe);
	if (row.registers)
		put_registers(json, &row);
	put_array(json, "metrics");
	array_each(metric, counter->metrics)
		put_string(json, NULL, *metric);
	end_array(json);
	end_object(json);
}

static void put_metrics(struct json_out *json, const struct schedule *schedule)
{
	put_array(json, "metrics");
	for (ptrdiff_t i = 0; i < arrlen(schedule->bundles); i++) {
		if (!schedule->bundles[i].is_metric)
			continue;
		put_object(json, NULL);
		put_string(json, "name", schedule->bundles[i].name);
		put_unsigned(json, "pass", schedule->plan.bundles[i].pass + 1);
		put_bool(json, "split", schedule->plan.bundles[i].split);
		end_object(json);
	}
	end_array(json);
}

static void put_choices(struct json_out *json, const struct schedule *schedule)
{
	put_array(json, "choices");
	array_each(choice, schedule->choices) {
		put_object(json, NULL);
		put_string(json, "name", (*choice)->name);
		put_string(json, "file", (*choice)->path);
		put_string(json, "chip", chip_of(*choice));
		end_object(json);
	}
	end_array(json);
}

void schedule_write_json(const struct schedule *schedule, struct writer *writer)
{
	struct json_out json = { &writer->buffer, .spread_depth = 4 };

	put_object(&json, NULL);
	put_unsigned(&json, "version", 1);
	put_array(&json, "passes");
	array_each(pass, schedule->plan.passes) {
		put_object(&json, NULL);
		put_unsigned(&json, "pass", pass - schedule->plan.passes + 1);
		put_array(&json, "counters");
		array_each(placement, pass->placements)
			put_row(&json, row_of(schedule, placement));
		end_array(&json);
		end_object(&json);
		writer_drain(writer);
	}
	end_array(&json);
	put_metrics(&json, schedule);
	put_choices(&json, schedule);
	end_object(&json);
	buffer_putc(&writer->buffer, '\n');
}
