#include <inttypes.h>
#include <stdio.h>

#include "dialect/json_file.h"

/* jansson keeps no positions, so a second pass over the text finds them when one is asked for. */
struct json_place {
	const void *key; /* a value, or an object's iterator for a member */
	unsigned value;
};

struct scan {
	struct description *file;
	struct text rest;
	unsigned line;
};

/* Passes blanks, commas and colons. The text is known to be well-formed. */
static char scan_peek(struct scan *scan)
{
	for (; scan->rest.size; scan->rest = text_after(scan->rest, 1)) {
		if (!strchr(" \t\r\n,:", *scan->rest.data))
			return *scan->rest.data;
		scan->line += *scan->rest.data == '\n';
	}
	return '\0';
}

static struct text scan_scalar(struct scan *scan)
{
	struct text rest = scan->rest;
	bool quoted = text_take(&rest, "\"");
	size_t size = 0;

	while (size < rest.size && !strchr(quoted ? "\"" : " \t\r\n,]}", rest.data[size]))
		size += rest.data[size] == '\\' ? 2 : 1;
	scan->rest = text_after(rest, size + quoted);
	return text_head(rest, size);
}

static json_t *scan_key(struct scan *scan, json_t *object)
{
	struct text key = scan_scalar(scan);
	char name[256];
	void *member = json_object_iter_at(object, text_copy(key, name, sizeof(name)));

	if (!member)
		return NULL;
	if (hmgeti(scan->file->places, member) >= 0)
		warning_at(scan->file, scan->line, "key '%s' is repeated; the last one counts",
			   name);
	hmput(scan->file->places, member, scan->line);
	return json_object_iter_value(member);
}

static void scan_value(struct scan *scan, json_t *value)
{
	char first = scan_peek(scan);

	hmput(scan->file->places, value, scan->line);
	if (first != '{' && first != '[') {
		scan_scalar(scan);
		return;
	}
	scan->rest = text_after(scan->rest, 1);
	for (size_t i = 0; !strchr("]}", scan_peek(scan)); i++)
		scan_value(scan, first == '{' ? scan_key(scan, value) : json_array_get(value, i));
	scan->rest = text_after(scan->rest, 1);
}

static unsigned find_place(struct description *file, const void *key)
{
	struct scan scan = { file, file->text, 1 };

	/* They are read at every start, and `check` finds no fault in them. */
	if (file->builtin)
		return 1;
	if (!file->places)
		scan_value(&scan, file->json);
	return MAX(1, hmget(file->places, key));
}

unsigned line_of(struct description *file, const json_t *value)
{
	return find_place(file, value);
}

unsigned line_of_key(struct description *file, json_t *object, const char *key)
{
	void *member = json_object_iter_at(object, key);

	return find_place(file, member ? member : object);
}

bool json_file_parse(struct description *file)
{
	json_error_t error;

	/*
	 * Captures hold descriptions too, so the size is also limited here: a parsed tree takes
	 * fifty times the memory of its text.
	 */
	if (file->text.size > DESCRIPTION_SIZE_LIMIT) {
		error_at(file, 1, "larger than the limit of %zu MiB", DESCRIPTION_SIZE_LIMIT / MIB);
		return false;
	}
	file->json = json_loadb(file->text.size ? file->text.data : "", file->text.size, 0, &error);
	if (file->json)
		return true;
	if (json_error_code(&error) == json_error_stack_overflow)
		error_at(file, error.line, "nested deeper than the limit of %d levels",
			 JSON_PARSER_MAX_DEPTH);
	else if (text_until_nul(file->text).size < file->text.size)
		error_at(file, MAX(1, error.line),
			 "not valid JSON: it holds zero bytes, as after a power cut");
	else
		error_at(file, MAX(1, error.line), "not valid JSON: %s", error.text);
	return false;
}

void json_file_close(struct description *file)
{
	json_decref(file->json);
	hmfree(file->places);
	file->json = NULL;
}

bool expect_object(struct description *file, json_t *value, const char *required,
		   const char *optional)
{
	struct text rest = text_of(required), name;
	bool complete = true;
	const char *key;
	json_t *member;

	if (!json_is_object(value)) {
		error_at(file, line_of(file, value), "expected an object");
		return false;
	}
	json_object_foreach(value, key, member) {
		char known[1024];

		if (word_index(required, key) >= 0 || word_index(optional, key) >= 0)
			continue;
		snprintf(known, sizeof(known), "%s %s", required, optional);
		description_knows(file, line_of_key(file, value, key), "key", key, known);
	}
	while (text_take_word(&rest, &name)) {
		if (!json_object_getn(value, name.data, name.size)) {
			error_at(file, line_of(file, value), "'%.*s' is missing", TEXT_ARGS(name));
			complete = false;
		}
	}
	return complete;
}

/* The member, if it is there and `fits`. */
static json_t *typed(struct description *file, json_t *object, const char *key, bool fits,
		     const char *type)
{
	json_t *value = json_object_get(object, key);

	if (value && !fits)
		error_at(file, line_of_key(file, object, key), "'%s' must be %s", key, type);
	return fits ? value : NULL;
}

json_t *member_array(struct description *file, json_t *object, const char *key)
{
	return typed(file, object, key, json_is_array(json_object_get(object, key)), "an array");
}

json_t *member_object(struct description *file, json_t *object, const char *key)
{
	return typed(file, object, key, json_is_object(json_object_get(object, key)), "an object");
}

const char *member_string(struct description *file, json_t *object, const char *key)
{
	json_t *value = json_object_get(object, key);

	return json_string_value(typed(file, object, key, json_is_string(value), "a string"));
}

const char *member_copy(struct description *file, json_t *object, const char *key)
{
	return arena_string(catalog_arena(file->catalog), member_string(file, object, key));
}

const char **member_strings(struct description *file, json_t *object, const char *key)
{
	struct arena *arena = catalog_arena(file->catalog);
	json_t *value = json_object_get(object, key);
	size_t count = json_is_array(value) ? json_array_size(value) : 1;
	const char **list;

	if (!value)
		return NULL;
	list = arena_alloc(arena, (count + 1) * sizeof(*list));
	for (size_t i = 0; i < count; i++) {
		json_t *element = json_is_array(value) ? json_array_get(value, i) : value;

		if (!typed(file, object, key, json_is_string(element), "one or more strings"))
			return NULL;
		list[i] = arena_string(arena, json_string_value(element));
	}
	return list;
}

bool member_bool(struct description *file, json_t *object, const char *key, bool fallback)
{
	json_t *value = json_object_get(object, key);

	if (!typed(file, object, key, json_is_boolean(value), "true or false"))
		return fallback;
	return json_is_true(value);
}

double member_real(struct description *file, json_t *object, const char *key, double fallback)
{
	json_t *value = json_object_get(object, key);

	if (!typed(file, object, key, json_is_number(value), "a number"))
		return fallback;
	return json_number_value(value);
}

bool value_to_unsigned(const json_t *value, uint64_t *number)
{
	if (json_is_string(value))
		return text_to_u64(text_of(json_string_value(value)), number);
	*number = json_integer_value(value);
	return json_is_integer(value) && json_integer_value(value) >= 0;
}

uint64_t member_unsigned(struct description *file, json_t *object, const char *key,
			 uint64_t fallback)
{
	uint64_t number = 0;
	bool fits = value_to_unsigned(json_object_get(object, key), &number);

	return typed(file, object, key, fits, "a whole number, 0 or more") ? number : fallback;
}

int member_choice(struct description *file, json_t *object, const char *key, const char *choices,
		  int fallback)
{
	const char *word = member_string(file, object, key);
	int index = word ? word_index(choices, word) : fallback;

	if (!word || index >= 0)
		return index;
	error_at(file, line_of_key(file, object, key), "'%s' is '%s', but must be one of: %s", key,
		 word, choices);
	return fallback;
}

void member_slots(struct description *file, json_t *object, const char *count_key,
		  struct block *block)
{
	uint64_t count = member_unsigned(file, object, count_key, 0), slot;
	json_t *reserved = member_array(file, object, "reserved"), *value;
	size_t i;

	if (count > BLOCK_MAX_SLOTS)
		error_at(file, line_of_key(file, object, count_key),
			 "more than the limit of %d slots", BLOCK_MAX_SLOTS);
	block->slot_count = MIN(count, BLOCK_MAX_SLOTS);
	json_array_foreach(reserved, i, value) {
		unsigned line = line_of(file, value);

		if (!value_to_unsigned(value, &slot))
			error_at(file, line, "a reserved slot must be a whole number, 0 or more");
		else if (slot >= block->slot_count)
			error_at(file, line,
				 "reserved slot %" PRIu64 " is out of range: there are %u slots, "
				 "numbered from 0",
				 slot, block->slot_count);
		else if (block->reserved & slot_bit(slot))
			warning_at(file, line, "duplicate reserved slot %" PRIu64, slot);
		else
			block->reserved |= slot_bit(slot);
	}
}

void read_objects(struct description *file, const char *key, const char *required,
		  const char *optional, void (*read)(struct description *file, json_t *json))
{
	json_t *array = member_array(file, file->json, key), *json;
	size_t i;

	json_array_foreach(array, i, json)
		if (expect_object(file, json, required, optional))
			read(file, json);
}
