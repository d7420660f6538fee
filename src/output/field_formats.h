/* Fields as JSON and as text. */
#pragma once

#include "output/encode/json.h"
#include "output/fields.h"

enum { FIELDS_MAX_DEPTH = 4 };

struct json_fields {
	struct field_writer writer;
	struct json_out *json;
	unsigned depth;
	bool keyed[FIELDS_MAX_DEPTH];
};

/* Writes members of the object that `json` has open. */
struct json_fields json_fields(struct json_out *json, enum field_view view);
/* For people: hostile text is made harmless, and an unknown value reads "-". */
void put_field_value(struct buffer *buffer, const struct field *field);
