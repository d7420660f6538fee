#include "output/catalog/items.h"
#include "catalog/block.h"
#include "catalog/expression.h"
#include "output/encode/json.h"
#include "output/encode/table.h"

static const char *const kinds[] = { "counter", "event", "metric" };
static const char *const classes[] = { "delta", "absolute", "incident", "activity" };

struct section {
	char *key; /* its heading */
	const struct item **value;
};

/* In the order in which groups first appear. */
static struct section *sort_into_sections(struct item **items)
{
	struct section *sections = NULL;
	struct buffer heading = { 0 };

	sh_new_arena(sections);
	array_each(each, items) {
		const struct item *item = *each, **members;

		heading.size = 0;
		if (item->block && item->block->chip)
			buffer_printf(&heading, "Adreno %s ", item->block->chip);
		put_visible(&heading, text_of(item->group ? item->group : "Other"));
		members = shget(sections, buffer_string(&heading));
		arrput(members, item);
		shput(sections, heading.data, members);
	}
	buffer_free(&heading);
	return sections;
}

static void describe(struct buffer *text, const struct item *item)
{
	const char *parts[] = { item->chart.title, item->chart.label, item->description };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (parts[i] && *parts[i])
			buffer_printf(text, "%s%s", text->size ? ": " : "", parts[i]);
	for (size_t i = 0; i < text->size; i++)
		if (text->data[i] == '\n' || text->data[i] == '\t')
			text->data[i] = ' ';
}

static void write_heading(struct writer *writer, const struct section *section, bool alike)
{
	const struct item *first = section->value[0];

	writer_line(writer, STYLE_BOLD, "%s", section->key);
	if (alike && first->reason) {
		writer_style(writer, STYLE_WARNING);
		writer_paragraph(writer, "  Unavailable: ", first->reason);
		writer_style(writer, STYLE_PLAIN);
	}
}

/* Descriptions put the items of one name, each for other chips, side by side. */
static bool has_namesake(const struct section *section, const struct item **at)
{
	return (at > section->value && same_string(at[-1]->name, at[0]->name)) ||
	       (at < &arrlast(section->value) && same_string(at[1]->name, at[0]->name));
}

/* A reason that the whole section shares is given once. */
static void write_section(struct writer *writer, const struct section *section)
{
	struct table table = table_new("Name|Kind|>Code|Unit|Engine|Description");
	const struct item *first = section->value[0];
	struct buffer text = { 0 };
	bool alike = true;

	array_each(item, section->value)
		alike &= same_string((*item)->reason, first->reason);
	write_heading(writer, section, alike);
	array_each(each, section->value) {
		const struct item *item = *each;
		bool is_countable = item->block && item->block->chip;

		text.size = 0;
		describe(&text, item);
		if (alike && item->compat && has_namesake(section, each))
			buffer_printf(&text, "%s[for %s]", text.size ? " " : "", item->compat);
		if (item->reason && !alike)
			buffer_printf(&text, "%s[unavailable: %s]", text.size ? " " : "",
				      item->reason);
		table_cell(&table, item->name);
		table_cell(&table, kinds[item->kind]);
		if (is_countable)
			table_cellf(&table, "%u", (unsigned)item->code);
		else
			table_cell(&table, "");
		table_cell(&table, empty_if_null(item->unit));
		table_cell(&table, empty_if_null(item->engine));
		table_cell(&table, buffer_string(&text));
	}
	table_finish(&table, writer, NULL);
	buffer_free(&text);
}

void items_write_text(struct item **items, struct writer *writer)
{
	struct section *sections = sort_into_sections(items);

	for (ptrdiff_t i = 0; i < shlen(sections); i++) {
		if (i)
			buffer_putc(&writer->buffer, '\n');
		write_section(writer, &sections[i]);
		arrfree(sections[i].value);
	}
	shfree(sections);
}

static void put_item(struct json_out *json, const struct item *item)
{
	put_object(json, NULL);
	put_string(json, "name", item->name);
	put_string(json, "kind", kinds[item->kind]);
	put_string(json, "group", item->group);
	put_string(json, "unit", item->unit);
	put_string(json, "description", item->description);
	put_bool(json, "available", item->availability == AVAILABLE);
	put_string(json, "reason", item->reason);
	if (item->has_code)
		put_unsigned(json, "code", item->code);
	else
		put_null(json, "code");
	put_string(json, "source", item->source);
	put_string(json, "class", classes[item->class]);
	put_string(json, "engine", item->engine);
	put_string(json, "quantity", item->quantity);
	put_real(json, "scale", item->scale);
	put_bool(json, "aggregate", item->aggregate);
	put_string(json, "formula", item->expression ? item->expression->text : NULL);
	put_object(json, "attributes");
	for (const struct attribute *each = item->attributes; each && each->key; each++) {
		put_key(json, text_of(each->key));
		put_string(json, NULL, each->value);
	}
	end_object(json);
	end_object(json);
}

void items_write_json(struct item **items, struct writer *writer)
{
	struct json_out json = { &writer->buffer, .spread_depth = 1 };

	put_array(&json, NULL);
	array_each(item, items) {
		put_item(&json, *item);
		writer_drain(writer);
	}
	end_array(&json);
	buffer_putc(&writer->buffer, '\n');
}
