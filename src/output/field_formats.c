#include <inttypes.h>

#include "output/encode/writer.h"
#include "output/field_formats.h"

static void put_hex(struct buffer *buffer, struct text bytes)
{
	for (size_t i = 0; i < bytes.size; i++) {
		buffer_putc(buffer, "0123456789abcdef"[(uint8_t)bytes.data[i] >> 4]);
		buffer_putc(buffer, "0123456789abcdef"[bytes.data[i] & 15]);
	}
}

static void put_elements(struct buffer *buffer, const struct field *field)
{
	size_t size = field->element_size;

	for (size_t at = 0; size && at + size <= field->bytes.size; at += size) {
		if (at)
			buffer_putc(buffer, ',');
		if (field->element_signed)
			buffer_put_signed(buffer, load_signed(field->bytes.data + at, size));
		else
			buffer_put_decimal(buffer, load_unsigned(field->bytes.data + at, size));
	}
}

void put_field_value(struct buffer *buffer, const struct field *field)
{
	switch (field->type) {
	case FIELD_NULL:
		buffer_putc(buffer, '-');
		break;
	case FIELD_UNSIGNED:
		buffer_put_decimal(buffer, field->number);
		break;
	case FIELD_HEX:
		buffer_printf(buffer, "0x%" PRIx64, field->number);
		break;
	case FIELD_SIGNED:
		buffer_put_signed(buffer, field->signed_number);
		break;
	case FIELD_REAL:
		buffer_put_real(buffer, field->real, 15);
		break;
	case FIELD_TEXT:
		put_visible(buffer, field->bytes);
		break;
	case FIELD_BYTES:
		put_hex(buffer, field->bytes);
		break;
	case FIELD_ARRAY:
		buffer_putc(buffer, '[');
		put_elements(buffer, field);
		buffer_putc(buffer, ']');
		break;
	}
}

static struct json_fields *json_fields_of(struct field_writer *writer)
{
	return container_of(writer, struct json_fields, writer);
}

static struct json_out *begin_member(struct field_writer *writer, struct text name)
{
	struct json_fields *fields = json_fields_of(writer);

	if (fields->keyed[fields->depth])
		put_key(fields->json, name);
	return fields->json;
}

static void put_json(struct field_writer *writer, const struct field *field)
{
	struct json_out *json = begin_member(writer, field->name);
	struct buffer hex = { 0 };

	switch (field->type) {
	case FIELD_NULL:
		put_null(json, NULL);
		break;
	case FIELD_UNSIGNED:
	case FIELD_HEX:
		put_unsigned(json, NULL, field->number);
		break;
	case FIELD_SIGNED:
		put_signed(json, NULL, field->signed_number);
		break;
	case FIELD_REAL:
		put_real(json, NULL, field->real);
		break;
	case FIELD_TEXT:
		put_text(json, NULL, field->bytes);
		break;
	case FIELD_BYTES:
		put_hex(&hex, field->bytes);
		put_text(json, NULL, buffer_text(&hex));
		buffer_free(&hex);
		break;
	case FIELD_ARRAY:
		put_array(json, NULL);
		put_elements(json->buffer, field);
		end_array(json);
		break;
	}
}

static void open_json(struct field_writer *writer, const char *name, bool keyed)
{
	struct json_fields *fields = json_fields_of(writer);

	(keyed ? put_object : put_array)(begin_member(writer, text_of(name)), NULL);
	fields->keyed[++fields->depth] = keyed;
}

static void close_json(struct field_writer *writer)
{
	struct json_fields *fields = json_fields_of(writer);

	(fields->keyed[fields->depth--] ? end_object : end_array)(fields->json);
}

struct json_fields json_fields(struct json_out *json, enum field_view view)
{
	return (struct json_fields){ { view, put_json, open_json, close_json }, json, 0, { true } };
}
