#include <libgen.h>
#include <sys/stat.h>

#include "dialect/register_xml.h"

unsigned adreno_generation(struct text chip)
{
	uint64_t number;

	if (!text_take(&chip, "A") || !text_take_u64(&chip, 10, &number) || !text_is(chip, "XX"))
		return 0;
	return number < 100 ? number : 0;
}

/*
 * "A7XX", "A6XX-A7XX" or "A8XX-". Like the kernel's generator, this uses only the first entry of a
 * list.
 */
static bool fits(const struct register_database *database, const struct element *element)
{
	const char *variants = element_attribute(element, "variants");
	struct text range, first = { 0 };

	if (!variants || !database->generation)
		return true;
	range = text_trim((struct text){ variants, strcspn(variants, ",") });
	if (!text_find(range, "-"))
		return adreno_generation(range) == database->generation;
	text_take_until(&range, '-', &first);
	return adreno_generation(first) <= database->generation &&
	       (!range.size || database->generation <= adreno_generation(range));
}

static void add_register(struct register_database *database, struct description *file,
			 const struct element *element)
{
	struct register_definition added = { element_attribute(element, "name"),
					     .is_array = element_is(element, "array") };
	const struct register_definition *earlier;

	if (!added.key || !element_attribute(element, "offset") || !fits(database, element))
		return;
	earlier = register_find(database, added.key);
	if (earlier && earlier->is_array && !added.is_array)
		return;
	added.offset = element_unsigned(file, element, "offset", 0);
	added.stride = element_unsigned(file, element, "stride", 0);
	added.length = element_unsigned(file, element, "length", 0);
	shputs(database->registers, added);
}

static void read_elements(struct register_database *database, struct description *file,
			  const struct element *parent);

/* `path` is real. */
static void load_once(struct register_database *database, const char *path)
{
	struct description file = { database->file->catalog, database->file->diagnostics, path };
	struct buffer contents = { 0 };
	const struct element *top = NULL;
	struct error error;

	array_each(loaded, database->loaded)
		if (strcmp(*loaded, path) == 0)
			return;
	arrput(database->loaded, path);
	catalog_add_file(file.catalog, arena_string(catalog_arena(file.catalog), path));
	if (arrlen(database->loaded) > REGISTER_MAX_FILES) {
		error_at(database->file, 1, "imports more than the limit of %d files",
			 REGISTER_MAX_FILES);
	} else if (description_read(path, &contents, &file.text, &error) < 0) {
		error_at(database->file, 1, "%s", error.text);
	} else if (!description_is_wrapped(&file)) {
		top = xml_file_parse(&file, &database->arena);
	}
	buffer_free(&contents);
	if (top)
		read_elements(database, &file, top);
}

/* The real path of a regular file, or NULL. */
static const char *locate(struct register_database *database, const char *folder, const char *name)
{
	char *real = realpath(arena_printf(&database->arena, "%s/%s", folder, name), NULL);
	const char *path = NULL;
	struct stat status;

	if (real && stat(real, &status) == 0 && S_ISREG(status.st_mode))
		path = arena_string(&database->arena, real);
	free(real);
	return path;
}

static bool is_in_tree(const struct register_database *database, const char *path)
{
	struct text rest = text_of(path);

	return text_take(&rest, database->tree) && text_starts(rest, "/");
}

static bool climbs(const char *name)
{
	struct text rest = text_of(name), part;

	while (text_take_until(&rest, '/', &part))
		if (text_is(part, ".."))
			return true;
	return *name == '/';
}

static void import(struct register_database *database, struct description *file,
		   const struct element *element)
{
	const char *name = element_require(file, element, "file"), *path = NULL;

	if (!name)
		return;
	if (!climbs(name)) {
		path = locate(database, database->tree, name);
		/* Also try the bare file name, in case the files were copied into one directory. */
		if (!path && strrchr(name, '/'))
			path = locate(database, database->folder, strrchr(name, '/') + 1);
	}
	if (climbs(name) || (path && !is_in_tree(database, path)))
		error_at(file, element->line, "import '%s' leaves the description's tree, %s", name,
			 database->tree);
	else if (!path)
		warning_at(file, element->line, "import '%s' is not found in %s", name,
			   database->tree);
	else
		load_once(database, path);
}

static void read_elements(struct register_database *database, struct description *file,
			  const struct element *parent)
{
	element_each(element, parent) {
		const char *name = element_attribute(element, "name");

		if (element_is(element, "import"))
			import(database, file, element);
		else if (element_is(element, "enum") && name)
			shput(database->enums, name, element);
		else if (word_index("array reg32 reg64", element->name) >= 0)
			add_register(database, file, element);
		else
			read_elements(database, file, element);
	}
}

void register_database_init(struct register_database *database, struct description *file,
			    unsigned generation)
{
	*database = (struct register_database){ file, generation };
	database->tree = database->folder = description_folder(file);
	/* In the kernel and in Mesa, imports count from registers/, which holds adreno/. */
	if (text_ends(text_of(database->folder), "/adreno"))
		database->tree = dirname(arena_string(&database->arena, database->folder));
}

bool register_database_load(struct register_database *database, const char *name)
{
	const char *path = locate(database, database->folder, name);

	if (path && !is_in_tree(database, path))
		error_at(database->file, 1, "%s is a link that leaves the description's tree, %s",
			 name, database->tree);
	else if (path)
		load_once(database, path);
	return path;
}

void register_database_free(struct register_database *database)
{
	shfree(database->registers);
	shfree(database->enums);
	arrfree(database->loaded);
	arena_free(&database->arena);
}

const struct register_definition *register_find(struct register_database *database,
						const char *name)
{
	return shgetp_null(database->registers, name);
}

const struct element *register_enum(struct register_database *database, const char *name)
{
	return shget(database->enums, name);
}

void register_xml_check(struct description *file, const struct element *top)
{
	struct register_database database;

	register_database_init(&database, file, 0);
	read_elements(&database, file, top);
	register_database_free(&database);
}
