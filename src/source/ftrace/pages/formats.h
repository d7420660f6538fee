/* A trace's own account of its events. Each format is parsed when its event first occurs. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"
#include "timeline/event.h"

struct format_field {
	struct text name;
	uint32_t offset;
	uint32_t size; /* 0 for an array that runs to the end of the event */
	enum field_type type;
	uint8_t element_size;
	bool is_signed;
	bool is_number; /* and in place, as most are */
	enum { FIELD_IN_PLACE, FIELD_DATA_LOC, FIELD_REL_LOC } place;
};

struct format {
	const char *system;
	const char *name;
	struct text description;
	uint64_t uncounted; /* hits since the last sample */
	struct format_field pid;
	struct format_field flags;
	struct format_field *fields; /* stb_ds array */
};

struct formats {
	size_t long_size;
	bool counted;
	struct format **by_id; /* stb_ds array, with holes */
	struct text threads;
	struct text printk;
	struct arena arena;
};

/* Borrows the layout. Returns false if it does not describe the page header. */
bool formats_load(struct formats *formats, struct text layout);
void formats_free(struct formats *formats);
/* Fills in the fields. Returns false if the description is damaged. */
bool format_parse(const struct formats *formats, struct format *format);
const struct format_field *format_field_named(const struct format *format, const char *name);
/* FIELD_NULL if the event is too short to hold it. */
void format_field_read(const struct format_field *field, struct text event, struct field *value);

/* The same, but for the name. It is inline because it runs for every field of every hit. */
static inline void format_field_read_value(const struct format_field *field, struct text event,
					   struct field *value)
{
	const char *at;

	if (field->offset + field->size > event.size) {
		value->type = FIELD_NULL;
		return;
	}
	at = event.data + field->offset;
	if (field->is_number) {
		value->type = field->type;
		value->number = field->type == FIELD_SIGNED ? (uint64_t)load_signed(at, field->size)
							    : load_unsigned(at, field->size);
	} else if (field->type == FIELD_TEXT && field->place == FIELD_IN_PLACE && field->size) {
		value->type = FIELD_TEXT;
		value->bytes = (struct text){ at, strnlen(at, field->size) };
	} else {
		format_field_read(field, event, value);
	}
}
