/*
 * Text with <name> fields, as board files use it: to pick values out of a path or a file's
 * contents, and to build names from those values. docs/adding-a-board.md has the syntax.
 */
#pragma once

#include "base/buffer.h"

enum { FIELDS_MAX = 32, FIELD_MAX_SIZE = 128, PATTERN_MAX_SIZE = 512 };

/* Borrowed names and values. A later entry hides an earlier one of the same name. */
struct fields {
	size_t count;
	struct {
		struct text name, value;
	} list[FIELDS_MAX];
};

void fields_set(struct fields *fields, struct text name, struct text value);
/* Empty if there is no such field. */
struct text fields_get(const struct fields *fields, struct text name);

/* Removes the text up to and including the next field. `type` is what follows a colon in it. */
bool pattern_take_field(struct text *rest, struct text *before, struct text *name,
			struct text *type);
/* Replaces the buffer's contents. Returns false if one of the fields was empty. */
bool pattern_expand(const char *template, const struct fields *fields, struct buffer *out);
/* Replaces the buffer's contents with a glob: a field that has no value becomes '*'. */
void pattern_to_glob(const char *path_pattern, const struct fields *fields, struct buffer *out);
/* Adds the fields of a path that the pattern's glob found. */
void pattern_split_path(const char *path_pattern, const char *path, struct fields *fields);
/* Finds the next row of a file's contents, adds its fields, and moves `rest` past it. */
bool pattern_take_row(const char *pattern, struct text *rest, struct fields *fields);

/* Whether one of a NULL-terminated list of globs matches. None matches NULL. */
bool globs_match_string(const char *const *globs, const char *string);
/* For text that is as short as a field. */
bool globs_match(const char *const *globs, struct text text);
