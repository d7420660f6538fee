/* The board files of data/. */
#include <stdio.h>

#include "base/embedded.h"
#include "catalog/expression.h"
#include "dialect/board.h"
#include "dialect/dialect.h"

static int load_once(struct catalog *catalog, const struct embedded_file *embedded,
		     struct error *error)
{
	bool *loaded = catalog_section(catalog, embedded->name, sizeof(*loaded), NULL);
	struct diagnostics diagnostics = { 0 };
	struct description file = { catalog, &diagnostics, embedded->name, .builtin = true };
	struct arena arena = { 0 };

	if (*loaded)
		return 0;
	*loaded = true;
	file.text = embedded_read(embedded_data, embedded->name, &arena);
	if (json_file_parse(&file))
		board_load(&file);
	json_file_close(&file);
	arena_free(&arena);
	return diagnostics_finish(&diagnostics, error);
}

static int unknown_builtin(const char *name, struct error *error)
{
	struct buffer names = { 0 };

	for (const struct embedded_file *file = embedded_data; file->name; file++)
		if (text_find(file->outline, "\"items\":") ||
		    text_find(file->outline, "\"adreno\":"))
			buffer_printf(&names, "%s%.*s", names.size ? ", " : "",
				      (int)strcspn(file->name, "."), file->name);
	error_format(error, "there is no built-in description '%s'; these have counters: %s", name,
		     buffer_string(&names));
	buffer_free(&names);
	return -1;
}

int dialect_load_builtin(struct catalog *catalog, const char *name, struct error *error)
{
	char file_name[128];

	snprintf(file_name, sizeof(file_name), "%s.json", name);
	for (const struct embedded_file *file = embedded_data; file->name; file++)
		if (strcmp(file->name, file_name) == 0)
			return load_once(catalog, file, error);
	return unknown_builtin(name, error);
}

static bool has_any_path(const struct root *root, json_t *globs)
{
	bool found = false;

	for (size_t i = 0; i < json_array_size(globs) && !found; i++) {
		char **paths = root_glob(root, json_string_value(json_array_get(globs, i)));

		found = paths;
		paths_free(paths);
	}
	return found;
}

/* The cheaper tests come first, since this runs at every start. */
static bool is_wanted(struct text file, const char *key, const struct root *root,
		      struct text compatible)
{
	json_t *globs;
	bool wanted;

	if (!root || board_head_matches(file, "compatible", compatible))
		return text_find(file, key);
	globs = board_head_array(file, "for_paths");
	wanted = globs && text_find(file, key) && has_any_path(root, globs);
	json_decref(globs);
	return wanted;
}

/* Empty if there is no device tree. */
static void read_compatible(const struct root *root, struct buffer *compatible)
{
	if (root_read(root, "/proc/device-tree/compatible", 4 * KIB, compatible) < 0 &&
	    root_read(root, "/sys/firmware/devicetree/base/compatible", 4 * KIB, compatible) < 0)
		compatible->size = 0;
}

bool dialect_board_is(const struct root *root, const char *glob)
{
	struct buffer compatible = { 0 };
	bool matches;

	read_compatible(root, &compatible);
	matches = board_glob_matches(glob, buffer_text(&compatible));
	buffer_free(&compatible);
	return matches;
}

int dialect_load_board(struct catalog *catalog, const struct root *root, const char *section,
		       struct error *error)
{
	struct buffer compatible = { 0 };
	char key[64];
	int result = 0;

	snprintf(key, sizeof(key), "\"%s\":", section);
	if (root)
		read_compatible(root, &compatible);
	for (const struct embedded_file *file = embedded_data; file->name && !result; file++)
		if (is_wanted(file->outline, key, root, buffer_text(&compatible)))
			result = load_once(catalog, file, error);
	buffer_free(&compatible);
	return result;
}

static int load_matching(struct catalog *catalog, const char *key, struct text names,
			 struct error *error)
{
	for (const struct embedded_file *file = embedded_data; file->name; file++)
		if (board_head_matches(file->outline, key, names) &&
		    load_once(catalog, file, error) < 0)
			return -1;
	return 0;
}

int dialect_load_for_pmus(struct catalog *catalog, struct text names, struct error *error)
{
	return load_matching(catalog, "for_pmus", names, error);
}

static void put_names(struct buffer *names, const struct item *item)
{
	buffer_put(names, item->name, strlen(item->name) + 1);
	for (size_t i = 0; item->expression && i < item->expression->operand_count; i++) {
		const char *name = item->expression->operands[i].name;

		buffer_put(names, name, strlen(name) + 1);
	}
}

int dialect_load_improvements(struct catalog *catalog, struct error *error)
{
	struct item **items = catalog_items(catalog);
	struct buffer names = { 0 };
	int result;

	array_each(item, items)
		if ((*item)->origin >= ORIGIN_VENDOR)
			put_names(&names, *item);
	result = load_matching(catalog, "for_items", buffer_text(&names), error);
	buffer_free(&names);
	return result;
}
