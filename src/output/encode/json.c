#include <math.h>

#include "output/encode/json.h"

static bool is_plain(uint8_t c)
{
	return c >= ' ' && c < 0x7f && c != '"' && c != '\\' && c != '<';
}

static void put_quoted(struct buffer *buffer, struct text text)
{
	buffer_putc(buffer, '"');
	while (text.size) {
		uint8_t first = text.data[0];
		size_t length = 0;

		while (length < text.size && is_plain(text.data[length]))
			length++;
		if (!length && first >= 0x80)
			length = text_utf8_length(text);
		if (length)
			buffer_put(buffer, text.data, length);
		else if (first == '"' || first == '\\')
			buffer_printf(buffer, "\\%c", first);
		else
			buffer_printf(buffer, "\\u%04x", first < 0x80 ? first : 0xfffd);
		text = text_after(text, MAX(length, 1));
	}
	buffer_putc(buffer, '"');
}

static void new_line(struct json_out *json)
{
	buffer_putc(json->buffer, '\n');
	buffer_fill(json->buffer, ' ', 2 * json->depth);
}

static void separate(struct json_out *json, bool may_break)
{
	if (json->needs_comma)
		buffer_putc(json->buffer, ',');
	if (may_break && json->depth && json->depth <= json->spread_depth)
		new_line(json);
	else if (json->needs_comma && json->spread_depth)
		buffer_putc(json->buffer, ' ');
}

void put_key(struct json_out *json, struct text key)
{
	separate(json, true);
	put_quoted(json->buffer, key);
	buffer_puts(json->buffer, json->spread_depth ? ": " : ":");
	json->needs_comma = false;
	json->after_key = true;
}

static void begin_value(struct json_out *json, const char *key)
{
	if (key)
		put_key(json, text_of(key));
	separate(json, !json->after_key);
	json->after_key = false;
	json->needs_comma = json->depth > 0;
}

static void open_with(struct json_out *json, const char *key, char bracket)
{
	begin_value(json, key);
	buffer_putc(json->buffer, bracket);
	json->depth++;
	json->needs_comma = false;
}

static void close_with(struct json_out *json, char bracket)
{
	if (json->depth-- <= json->spread_depth && json->needs_comma)
		new_line(json);
	buffer_putc(json->buffer, bracket);
	json->needs_comma = json->depth > 0;
}

void put_object(struct json_out *json, const char *key)
{
	open_with(json, key, '{');
}

void end_object(struct json_out *json)
{
	close_with(json, '}');
}

void put_array(struct json_out *json, const char *key)
{
	open_with(json, key, '[');
}

void end_array(struct json_out *json)
{
	close_with(json, ']');
}

void put_null(struct json_out *json, const char *key)
{
	begin_value(json, key);
	buffer_puts(json->buffer, "null");
}

void put_bool(struct json_out *json, const char *key, bool value)
{
	begin_value(json, key);
	buffer_puts(json->buffer, value ? "true" : "false");
}

void put_unsigned(struct json_out *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	buffer_put_decimal(json->buffer, value);
}

void put_signed(struct json_out *json, const char *key, int64_t value)
{
	begin_value(json, key);
	buffer_put_signed(json->buffer, value);
}

void put_time(struct json_out *json, const char *key, int64_t value)
{
	if (value == INT64_MIN)
		put_null(json, key);
	else
		put_signed(json, key, value);
}

void put_real(struct json_out *json, const char *key, double value)
{
	if (!isfinite(value)) {
		put_null(json, key);
	} else if (fabs(value) < 0x1p63 && value == rint(value)) {
		put_signed(json, key, (int64_t)value);
	} else {
		begin_value(json, key);
		buffer_put_real(json->buffer, value, 15);
	}
}

void put_string(struct json_out *json, const char *key, const char *value)
{
	if (value)
		put_text(json, key, text_of(value));
	else
		put_null(json, key);
}

void put_text(struct json_out *json, const char *key, struct text value)
{
	begin_value(json, key);
	put_quoted(json->buffer, value);
}
