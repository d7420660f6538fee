#include <math.h>

#include "library/event.h"

enum socscope_event_kind socscope_event_kind(const struct socscope_event *event)
{
	return event->kind;
}

const char *socscope_event_source(const struct socscope_event *event)
{
	return event->source;
}

const char *socscope_event_name(const struct socscope_event *event)
{
	return event->name;
}

int64_t socscope_event_time_ns(const struct socscope_event *event)
{
	return event->time_ns;
}

unsigned socscope_event_timeline(const struct socscope_event *event)
{
	return event->timeline;
}

const struct socscope_field *socscope_event_fields(const struct socscope_event *event)
{
	return &event->fields;
}

const struct socscope_field *socscope_event_field(const struct socscope_event *event,
						  const char *name)
{
	for (size_t i = 0; i < event->fields.size; i++)
		if (strcmp(event->fields.elements[i].name, name) == 0)
			return &event->fields.elements[i];
	return NULL;
}

enum socscope_field_type socscope_field_type(const struct socscope_field *field)
{
	return field ? field->type : SOCSCOPE_FIELD_UNKNOWN;
}

const char *socscope_field_name(const struct socscope_field *field)
{
	return field ? field->name : "";
}

int64_t socscope_field_integer(const struct socscope_field *field)
{
	enum socscope_field_type type = socscope_field_type(field);

	if (type != SOCSCOPE_FIELD_SIGNED && type != SOCSCOPE_FIELD_UNSIGNED)
		return SOCSCOPE_UNKNOWN;
	return field->integer;
}

double socscope_field_real(const struct socscope_field *field)
{
	switch (socscope_field_type(field)) {
	case SOCSCOPE_FIELD_SIGNED:
		return field->integer;
	case SOCSCOPE_FIELD_UNSIGNED:
		return (uint64_t)field->integer;
	case SOCSCOPE_FIELD_REAL:
		return field->real;
	default:
		return NAN;
	}
}

const char *socscope_field_text(const struct socscope_field *field, size_t *size)
{
	enum socscope_field_type type = socscope_field_type(field);
	bool has_bytes = type == SOCSCOPE_FIELD_TEXT || type == SOCSCOPE_FIELD_BYTES;

	if (size)
		*size = has_bytes ? field->size : 0;
	return has_bytes ? field->bytes : NULL;
}

const struct socscope_field *socscope_field_at(const struct socscope_field *field, size_t index)
{
	if (socscope_field_type(field) != SOCSCOPE_FIELD_LIST || index >= field->size)
		return NULL;
	return &field->elements[index];
}
