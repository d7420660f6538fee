#include <libgen.h>
#include <sys/stat.h>

#include "base/root.h"
#include "dialect/perf_tree.h"

enum { LEVELS_TO_MAPFILE = 4 };

struct model_row {
	const char *cpu, *folder;
};

struct perf_tree {
	const char *top;
	struct model_row *rows;
	json_t *standards; /* by name in lower case */
};

static bool take_row(struct text *rest, unsigned *line, struct text columns[4], size_t *count)
{
	struct text row;

	do {
		if (!text_take_line(rest, &row))
			return false;
		++*line;
		row = text_trim(row);
	} while (!row.size || text_starts(row, "#") || text_starts(row, "Family-model,"));
	for (*count = 0; *count < 4 && text_take_until(&row, ',', &columns[*count]); ++*count)
		columns[*count] = text_trim(columns[*count]);
	return true;
}

static bool is_kind(const char *path, mode_t kind)
{
	struct stat status;

	return stat(path, &status) == 0 && (status.st_mode & S_IFMT) == kind;
}

void perf_mapfile_load(struct description *file)
{
	struct text rest = file->text, columns[4];
	char *path = xstrdup(file->path), *top = dirname(path);
	unsigned line = 0;
	size_t count;

	while (take_row(&rest, &line, columns, &count)) {
		char *folder;

		if (count < 4) {
			error_at(file, line,
				 "expected four columns: CPU id, version, directory, type");
			continue;
		}
		folder = xasprintf("%s/%.*s", top, TEXT_ARGS(columns[2]));
		if (!is_kind(folder, S_IFDIR))
			warning_at(file, line, "there is no directory '%.*s'",
				   TEXT_ARGS(columns[2]));
		free(folder);
	}
	free(path);
}

/* What is wrong with these files is reported when they are loaded themselves. */
static struct text read_quietly(const char *path, struct buffer *contents)
{
	struct error ignored;
	struct text text;

	if (!is_kind(path, S_IFREG) || description_read(path, contents, &text, &ignored) < 0)
		return text_of("");
	return text;
}

static void read_rows(struct perf_tree *tree, struct arena *arena)
{
	struct buffer contents = { 0 };
	struct text rest =
		read_quietly(arena_printf(arena, "%s/mapfile.csv", tree->top), &contents);
	struct text columns[4];
	unsigned line = 0;
	size_t count;

	while (take_row(&rest, &line, columns, &count)) {
		struct model_row row;

		if (count < 4)
			continue;
		row.cpu = arena_text(arena, columns[0]);
		row.folder = arena_printf(arena, "%s/%.*s", tree->top, TEXT_ARGS(columns[2]));
		arrput(tree->rows, row);
	}
	buffer_free(&contents);
}

static const char *lower_case(const char *name, char key[256])
{
	return to_lower_case(text_copy(text_of(name), key, 256));
}

static const char *entry_name(json_t *entry)
{
	json_t *name = json_object_get(entry, "EventName");

	return json_string_value(name ? name : json_object_get(entry, "MetricName"));
}

static void read_standards(struct perf_tree *tree)
{
	struct root folder = { tree->top };
	char **names = root_glob(&folder, "/*.json"), key[256];
	struct buffer contents = { 0 };

	tree->standards = json_object();
	array_each(name, names) {
		char *path = root_path(&folder, *name);
		struct text text = read_quietly(path, &contents);
		json_t *entries = json_loadb(text.data, text.size, 0, NULL), *entry;
		size_t i;

		json_array_foreach(entries, i, entry)
			if (entry_name(entry))
				json_object_set(tree->standards, lower_case(entry_name(entry), key),
						entry);
		json_decref(entries);
		free(path);
	}
	buffer_free(&contents);
	paths_free(names);
}

/* The caller frees it. */
static char *find_top(const char *folder, const char *named_path)
{
	char *top = xstrdup(folder);

	for (int level = 0; level < LEVELS_TO_MAPFILE && strrchr(top, '/'); level++) {
		char *mapfile = xasprintf("%s/mapfile.csv", top);
		bool found = is_kind(mapfile, S_IFREG);

		free(mapfile);
		if (found)
			return top;
		*strrchr(top, '/') = '\0';
	}
	free(top);
	top = is_kind(named_path, S_IFDIR) ? realpath(named_path, NULL) : NULL;
	return top ? top : xstrdup(folder);
}

static void release_tree(void *section)
{
	struct perf_tree *tree = section;

	arrfree(tree->rows);
	json_decref(tree->standards);
}

const struct perf_tree *perf_tree_find(struct description *file, const char *folder)
{
	struct arena *arena = catalog_arena(file->catalog);
	char *top = find_top(folder, file->named_path);
	struct perf_tree *tree = catalog_section(file->catalog, top, sizeof(*tree), release_tree);

	if (!tree->top) {
		tree->top = arena_string(arena, top);
		read_rows(tree, arena);
		read_standards(tree);
	}
	free(top);
	return tree;
}

bool perf_tree_is_top(const struct perf_tree *tree, const char *folder)
{
	return tree->rows && strcmp(folder, tree->top) == 0;
}

json_t *perf_tree_standard(const struct perf_tree *tree, const char *name)
{
	char key[256];

	return json_object_get(tree->standards, lower_case(name, key));
}

const char *perf_tree_nearest_standard(const struct perf_tree *tree, const char *name)
{
	struct nearest nearest = { name };
	const char *key;
	json_t *entry;

	json_object_foreach(tree->standards, key, entry)
		nearest_offer(&nearest, entry_name(entry));
	return nearest.best;
}

const char *const *perf_tree_cpus(const struct perf_tree *tree, const char *folder,
				  struct arena *arena)
{
	const char **cpus = arena_alloc(arena, (arrlenu(tree->rows) + 1) * sizeof(*cpus));
	size_t count = 0;

	array_each(row, tree->rows)
		if (strcmp(folder, row->folder) == 0)
			cpus[count++] = row->cpu;
	return count ? cpus : NULL;
}
