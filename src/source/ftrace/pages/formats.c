#include "source/ftrace/pages/formats.h"
#include "source/ftrace/encoding.h"
#include "source/tracepoints/page.h"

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
		else if (tag == LAYOUT_COUNTED)
			formats->counted = true;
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

/* Of an array whose format does not give both its size and its length. 0 if unknown. */
static size_t element_size_of(struct text type, size_t long_size)
{
	const struct {
		const char *word;
		size_t size;
	} sizes[] = {
		{ "*", long_size }, { "long long", 8 }, { "long", long_size }, { "64", 8 },
		{ "32", 4 },	    { "16", 2 },	{ "short", 2 },	       { "8", 1 },
		{ "char", 1 },	    { "int", 4 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (text_find(type, sizes[i].word))
			return sizes[i].size;
	return 0;
}

static enum field_type type_of(const struct format_field *field, struct text type, bool is_array)
{
	bool is_pointer = text_find(type, "*");

	if (is_array && text_find(type, "char") && !text_find(type, "unsigned") && !is_pointer)
		return FIELD_TEXT;
	if (is_array)
		return is_integer_size(field->element_size) ? FIELD_ARRAY : FIELD_BYTES;
	if (!is_integer_size(field->size))
		return FIELD_BYTES;
	if (is_pointer || text_is(field->name, "ip") || text_ends(field->name, "_ip"))
		return FIELD_HEX;
	return field->is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;
}

/* "char comm[16]", "__data_loc char[] name", "void * owner" */
static bool use_declaration(struct format_field *field, struct text declaration, size_t long_size)
{
	const char *bracket = text_ends(declaration, "]")
				      ? memrchr(declaration.data, '[', declaration.size)
				      : NULL;
	struct text type = bracket ? text_between(declaration.data, bracket) : declaration;
	struct text length_text = text_after(declaration, type.size + 1);
	const char *blank = type.size ? memrchr(type.data, ' ', type.size) : NULL;
	uint64_t length = 0;
	size_t element_size;

	if (!blank)
		return false;
	field->name = text_between(blank + 1, text_end(type));
	type = text_between(type.data, blank);
	if (field->size == sizeof(uint32_t) && text_take(&type, "__data_loc"))
		field->place = FIELD_DATA_LOC;
	else if (field->size == sizeof(uint32_t) && text_take(&type, "__rel_loc"))
		field->place = FIELD_REL_LOC;
	if (text_take_u64(&length_text, 10, &length) && length && text_is(length_text, "]"))
		element_size = field->size / length;
	else
		element_size = element_size_of(type, long_size);
	field->element_size = is_integer_size(element_size) ? element_size : 0;
	field->type =
		type_of(field, type, bracket || field->place != FIELD_IN_PLACE || !field->size);
	field->is_number = field->type == FIELD_SIGNED || field->type == FIELD_UNSIGNED ||
			   field->type == FIELD_HEX;
	return true;
}

static bool take_attribute(struct text *line, const char *label, uint64_t *value)
{
	*line = text_trim(*line);
	return text_take(line, label) && text_take_u64(line, 10, value) && *value <= UINT16_MAX &&
	       text_take(line, ";");
}

/* The line after "field:". Very old kernels do not say whether it is signed. */
static bool parse_field(struct format_field *field, struct text line, size_t long_size)
{
	uint64_t offset, size, is_signed = 0;
	struct text declaration;

	if (!text_take_until(&line, ';', &declaration) ||
	    !take_attribute(&line, "offset:", &offset) || !take_attribute(&line, "size:", &size) ||
	    (line.size && !take_attribute(&line, "signed:", &is_signed)))
		return false;
	*field = (struct format_field){ .offset = offset, .size = size, .is_signed = is_signed };
	return use_declaration(field, text_trim(declaration), long_size);
}

bool format_parse(const struct formats *formats, struct format *format)
{
	struct text rest = format->description, line;
	struct format_field field;

	while (text_take_line(&rest, &line) && arrlen(format->fields) < MAX_FIELDS) {
		line = text_trim(line);
		if (text_starts(line, "print fmt:"))
			return true;
		if (!text_take(&line, "field:"))
			continue;
		if (!parse_field(&field, line, formats->long_size))
			return false;
		if (text_is(field.name, "common_pid"))
			format->pid = field;
		else if (text_is(field.name, "common_flags"))
			format->flags = field;
		else if (!text_starts(field.name, "common_"))
			arrput(format->fields, field);
	}
	return false;
}

const struct format_field *format_field_named(const struct format *format, const char *name)
{
	array_each(field, format->fields)
		if (text_is(field->name, name))
			return field;
	return NULL;
}

/* Where the field's bytes are. Returns false if they are not all in the event. */
static bool locate(const struct format_field *field, struct text event, struct text *bytes)
{
	size_t offset = field->offset, size = field->size;

	if (offset + size > event.size)
		return false;
	if (field->place != FIELD_IN_PLACE) {
		uint32_t location = load_u32(event.data + offset);

		offset = (field->place == FIELD_REL_LOC ? offset + size : 0) + (location & 0xffff);
		size = location >> 16;
	} else if (!size) {
		size = event.size - offset;
	}
	if (offset + size > event.size)
		return false;
	*bytes = (struct text){ event.data + offset, size };
	return true;
}

void format_field_read(const struct format_field *field, struct text event, struct field *value)
{
	struct text bytes = { 0 };

	value->name = field->name;
	value->type = locate(field, event, &bytes) ? field->type : FIELD_NULL;
	value->element_size = field->element_size;
	value->element_signed = field->is_signed;
	if (value->type == FIELD_SIGNED)
		value->signed_number = load_signed(bytes.data, bytes.size);
	else if (value->type == FIELD_UNSIGNED || value->type == FIELD_HEX)
		value->number = load_unsigned(bytes.data, bytes.size);
	else
		value->bytes = value->type == FIELD_TEXT ? text_until_nul(bytes) : bytes;
}
