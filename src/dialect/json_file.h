/*
 * A description in JSON: jansson's tree, with line numbers and typed members. A member of the wrong
 * type is reported as an error and then treated as absent.
 */
#pragma once

#include "dialect/description.h"

/* Fills `file->json`, or reports why not. */
bool json_file_parse(struct description *file);
void json_file_close(struct description *file);

/* Where an object, array, string or number starts. */
unsigned line_of(struct description *file, const json_t *value);
/* Where a member is, or its object if it is absent. */
unsigned line_of_key(struct description *file, json_t *object, const char *key);

/*
 * Checks that `value` is an object and has the `required` keys, and warns of keys that are neither
 * those nor `optional`. Both are parted by blanks. Returns false after an error.
 */
bool expect_object(struct description *file, json_t *value, const char *required,
		   const char *optional);

/* Reads each entry of the file's top-level array `key` that expect_object() accepts. */
void read_objects(struct description *file, const char *key, const char *required,
		  const char *optional, void (*read)(struct description *file, json_t *json));

/* Each is NULL if absent. jansson's loops take NULL as empty. */
json_t *member_array(struct description *file, json_t *object, const char *key);
json_t *member_object(struct description *file, json_t *object, const char *key);
/* Lives as long as the file. */
const char *member_string(struct description *file, json_t *object, const char *key);
/* A copy that lives as long as the catalog. */
const char *member_copy(struct description *file, json_t *object, const char *key);
/* One string or an array of them, as a NULL-terminated list that lives as long as the catalog. */
const char **member_strings(struct description *file, json_t *object, const char *key);

/* Each gives `fallback` if the member is absent. */
bool member_bool(struct description *file, json_t *object, const char *key, bool fallback);
double member_real(struct description *file, json_t *object, const char *key, double fallback);
/* A whole number, or a string that holds one in decimal or 0x form. */
uint64_t member_unsigned(struct description *file, json_t *object, const char *key,
			 uint64_t fallback);
/* The place of the member's string among `choices`, which are parted by blanks. */
int member_choice(struct description *file, json_t *object, const char *key, const char *choices,
		  int fallback);

/* As member_unsigned() reads, for an array's element. */
bool value_to_unsigned(const json_t *value, uint64_t *number);
/* A block's number of slots, from `count_key`, and its "reserved" ones. */
void member_slots(struct description *file, json_t *object, const char *count_key,
		  struct block *block);
