#include <fnmatch.h>
#include <stdio.h>

#include "catalog/memory.h"
#include "dialect/board.h"

enum { BOARD_VERSION = 1 };

static void load_symbol_table(struct description *file, const char *table, json_t *names)
{
	const char *key;
	json_t *value;

	json_object_foreach(names, key, value) {
		const char *name = member_string(file, names, key);
		uint64_t number;

		if (!text_to_u64(text_of(key), &number))
			error_at(file, line_of_key(file, names, key), "'%s' is not a number", key);
		else if (name && !(file->builtin && catalog_symbol(file->catalog, table, number)))
			catalog_set_symbol(file->catalog, table, number, name);
	}
}

static void load_symbols(struct description *file, json_t *section)
{
	const char *table;
	json_t *names;

	json_object_foreach(member_object(file, file->json, "symbols"), table, names)
		load_symbol_table(file, table, member_object(file, section, table));
}

static void load_memory(struct description *file, json_t *section)
{
	double *peak = catalog_memory_peak(file->catalog);

	if (!expect_object(file, section, "peak", "") || (file->builtin && *peak))
		return;
	*peak = member_real(file, section, "peak", 0);
	if (*peak < 0)
		error_at(file, line_of_key(file, section, "peak"), "'peak' must not be negative");
}

static const struct {
	const char *name;
	board_section_loader *load;
} sections[] = {
	{ "symbols", load_symbols },	     { "memory", load_memory },
	{ "pmus", board_pmus_load },	     { "adreno", board_adreno_load },
	{ "mali", board_mali_load },	     { "items", board_items_load },
	{ "files", board_files_load },	     { "tracepoints", board_tracepoints_load },
	{ "cameras", board_cameras_load },   { "waits", board_waits_load },
	{ "plumbing", board_plumbing_load }, { "bounds", board_bounds_load },
	{ "faults", board_faults_load },     { "gpu_drivers", board_gpu_drivers_load },
};

void board_load(struct description *file)
{
	uint64_t version = member_unsigned(file, file->json, "socscope_board", BOARD_VERSION);
	struct buffer keys = { 0 };

	if (version != BOARD_VERSION) {
		error_at(file, line_of_key(file, file->json, "socscope_board"),
			 "this socscope reads only version %d of board files", BOARD_VERSION);
		return;
	}
	buffer_puts(&keys, "name comment compatible for_paths for_pmus for_items");
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		buffer_printf(&keys, " %s", sections[i].name);
	expect_object(file, file->json, "socscope_board", buffer_string(&keys));
	buffer_free(&keys);
	member_string(file, file->json, "name");
	member_strings(file, file->json, "compatible");

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		json_t *section = json_object_get(file->json, sections[i].name);

		if (section)
			sections[i].load(file, section);
	}
}

bool board_glob_matches(const char *pattern, struct text names)
{
	struct text entry;
	char name[128];

	while (text_take_until(&names, '\0', &entry))
		if (fnmatch(pattern, text_copy(entry, name, sizeof(name)), 0) == 0)
			return true;
	return strcmp(pattern, "*") == 0;
}

json_t *board_head_array(struct text board_file, const char *key)
{
	char quoted[64];
	const char *at;

	snprintf(quoted, sizeof(quoted), "\"%s\":", key);
	at = text_find(text_head(board_file, KIB), quoted);
	if (!at)
		return NULL;
	at += strlen(quoted);
	return json_loadb(at, text_end(board_file) - at, JSON_DISABLE_EOF_CHECK, NULL);
}

bool board_head_matches(struct text board_file, const char *key, struct text names)
{
	json_t *patterns = board_head_array(board_file, key), *pattern;
	bool matches = false;
	size_t i;

	json_array_foreach(patterns, i, pattern)
		matches |= json_is_string(pattern) &&
			   board_glob_matches(json_string_value(pattern), names);
	json_decref(patterns);
	return matches;
}
