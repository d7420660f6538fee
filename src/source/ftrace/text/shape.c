#include "source/ftrace/text/shape.h"

/* A value with none of these can hide no label. */
static const bool ends_value[256] = { [' '] = true, ['\t'] = true, [','] = true, ['='] = true,
				      ['{'] = true, ['}'] = true,  ['>'] = true };

bool shape_split(const struct line_shape *shape, struct text body, struct text *values)
{
	const char *separator = shape->separators, *at = body.data, *end = text_end(body);

	for (size_t i = 0; i < shape->count; separator += shape->sizes[i++]) {
		const char *value;

		if (end - at <= shape->sizes[i] || memcmp(at, separator, shape->sizes[i]) != 0)
			return false;
		value = at += shape->sizes[i];
		while (at < end && !ends_value[(uint8_t)*at])
			at++;
		values[i] = text_between(value, at);
		if (at == value || (value[-1] == ' ' && memchr(value, ':', at - value)))
			return false;
	}
	return shape->count && at == end;
}

void shape_learn(struct line_shape *shape, struct text body, const struct field *fields,
		 size_t count)
{
	const char *at = body.data;
	size_t size = 0;

	shape->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct text separator = text_between(at, fields[i].bytes.data);
		bool has_label = (uintptr_t)fields[i].name.data - (uintptr_t)at < separator.size;

		if (count > SHAPE_MAX_FIELDS || !has_label ||
		    size + separator.size >= SHAPE_MAX_SIZE)
			return;
		memcpy(shape->separators + size, separator.data, separator.size);
		size += shape->sizes[i] = separator.size;
		at = text_end(fields[i].bytes);
	}
	shape->count = count;
}
