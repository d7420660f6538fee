/* The record layouts of an eventlib provider. A record's type is its index in `events`. */
#pragma once

#include "base/arena.h"

struct provider_field {
	const char *name;
	const char *comment;
	const char *type; /* as in C: "uint32_t" */
	const char *format;
	uint32_t offset; /* fields are packed */
	uint8_t size;	 /* 1, 2, 4 or 8 */
	bool is_signed;
	bool is_real;
	bool is_hex;
};

struct provider_event {
	const char *name;
	const char *comment;
	struct provider_field *fields;
	size_t field_count;
	uint32_t size;
};

struct provider {
	const char *name;
	const char *version;
	const char *struct_prefix;
	const char *macro_prefix;
	struct provider_event *events;
	size_t event_count;
	const char **engines; /* an application's, by number; our addition to the language */
	size_t engine_count;
	const char *path; /* of a user's file, or NULL */
	struct text json; /* the description itself, for captures */
	struct arena arena;
};

void provider_free(struct provider *provider);
