#include <event-parse.h>

#include "source/ftrace/encoding.h"
#include "source/ftrace/formats.h"
#include "source/ftrace/page.h"

enum { MAX_FIELDS = 256 };

static void index_format(struct formats *formats, struct text system, struct text description)
{
	struct text rest = description, name, id_line;
	struct format *format;
	uint64_t id;

	if (!text_take_line(&rest, &name) || !text_take(&name, "name: ") ||
	    !text_take_line(&rest, &id_line) || !text_take(&id_line, "ID: ") ||
	    !text_to_u64(id_line, &id) || id > UINT16_MAX || *array_slot(formats->by_id, id))
		return;
	format = arena_alloc(&formats->arena, sizeof(*format));
	format->system = arena_text(&formats->arena, system);
	format->name = arena_text(&formats->arena, name);
	format->description = description;
	formats->by_id[id] = format;
}

bool formats_load(struct formats *formats, struct text layout)
{
	struct cursor cursor = { layout };

	while (cursor.rest.size) {
		uint8_t tag = cursor_u8(&cursor);
		struct text name = cursor_sized(&cursor), body = cursor_sized(&cursor);

		if (tag == LAYOUT_HEADER_PAGE)
			formats->long_size = page_long_size(body);
		else if (tag == LAYOUT_FORMAT)
			index_format(formats, name, body);
		else if (tag == LAYOUT_THREADS)
			formats->threads = body;
		else if (tag == LAYOUT_PRINTK)
			formats->printk = body;
	}
	return formats->long_size != 0;
}

void formats_free(struct formats *formats)
{
	array_each(format, formats->by_id)
		if (*format)
			arrfree((*format)->fields);
	arrfree(formats->by_id);
	arena_free(&formats->arena);
}

static bool is_integer_size(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static enum field_type type_of(const struct tep_format_field *field)
{
	bool is_array = field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) || !field->size;

	if (is_array && strstr(field->type, "char") && !strstr(field->type, "unsigned") &&
	    !strchr(field->type, '*'))
		return FIELD_TEXT;
	if (is_array)
		return is_integer_size(field->elementsize) ? FIELD_ARRAY : FIELD_BYTES;
	if (!is_integer_size(field->size))
		return FIELD_BYTES;
	if (field->flags & TEP_FIELD_IS_POINTER || strcmp(field->name, "ip") == 0 ||
	    text_ends(text_of(field->name), "_ip"))
		return FIELD_HEX;
	return field->flags & TEP_FIELD_IS_SIGNED ? FIELD_SIGNED : FIELD_UNSIGNED;
}

static struct format_field convert(struct formats *formats, const struct tep_format_field *field)
{
	struct format_field converted = {
		.name = text_of(arena_string(&formats->arena, field->name)),
		.offset = field->offset,
		.size = field->size,
		.type = type_of(field),
		.element_size = field->elementsize,
		.is_signed = field->flags & TEP_FIELD_IS_SIGNED,
	};

	if (field->flags & TEP_FIELD_IS_DYNAMIC && field->size == sizeof(uint32_t))
		converted.place =
			field->flags & TEP_FIELD_IS_RELATIVE ? FIELD_REL_LOC : FIELD_DATA_LOC;
	return converted;
}

bool format_parse(struct formats *formats, struct format *format)
{
	const char *print = text_find(format->description, "print fmt:");
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;
	struct buffer fields = { 0 };

	if (tep && print && !format->parsed) {
		/* The print format is C, which libtraceevent would evaluate, however damaged. */
		buffer_put_text(&fields, text_between(format->description.data, print));
		buffer_puts(&fields, "print fmt: \"\"\n");
		tep_set_long_size(tep, formats->long_size);
		format->parsed =
			tep_parse_format(tep, &event, fields.data, fields.size, "any") == 0;
	}
	if (event && format->parsed) {
		const struct tep_format_field *field = tep_find_common_field(event, "common_pid");

		if (field)
			format->pid = convert(formats, field);
		for (field = event->format.fields; field && arrlen(format->fields) < MAX_FIELDS;
		     field = field->next)
			arrput(format->fields, convert(formats, field));
	}
	buffer_free(&fields);
	tep_free(tep);
	return format->parsed;
}

const struct format_field *format_field_named(const struct format *format, const char *name)
{
	array_each(field, format->fields)
		if (text_is(field->name, name))
			return field;
	return NULL;
}

struct field format_field_read(const struct format_field *field, struct text event)
{
	struct field value = { field->name, field->type, field->element_size, field->is_signed };
	struct cursor cursor = { event };
	struct text bytes;

	cursor_bytes(&cursor, field->offset);
	bytes = cursor_bytes(&cursor, field->size ? field->size : cursor.rest.size);
	if (field->place != FIELD_IN_PLACE && !cursor.overrun) {
		uint32_t location = load_u32(bytes.data);

		if (field->place == FIELD_DATA_LOC)
			cursor.rest = event;
		cursor_bytes(&cursor, location & 0xffff);
		bytes = cursor_bytes(&cursor, location >> 16);
	}
	if (cursor.overrun)
		value.type = FIELD_NULL;
	else if (field->type == FIELD_SIGNED)
		value.signed_number = load_signed(bytes.data, bytes.size);
	else if (field->type == FIELD_UNSIGNED || field->type == FIELD_HEX)
		value.number = load_unsigned(bytes.data, bytes.size);
	else
		value.bytes = field->type == FIELD_TEXT ? text_until_nul(bytes) : bytes;
	return value;
}
