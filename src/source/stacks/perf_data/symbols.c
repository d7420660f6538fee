#include "source/stacks/perf_data/symbols.h"
#include "base/root.h"
#include "source/stacks/perf_data/kernel.h"

enum { MAX_NAMED_IN_NOTE = 4 };

/* Some of the objects that have no names for one reason. */
struct nameless {
	char **names;
	bool more;
};

struct file_symbols {
	struct symbol_finder finder;
	struct perf_features *features;
	struct objects *objects;
	char *cache; /* perf's, of binaries by build id */
	const char *roots[4];
	struct elf_room room;
	struct file_kernel kernel;
	struct nameless not_found;
	struct nameless unproven; /* the file has no build id for them */
};

static struct file_symbols *self_of(struct symbol_finder *finder)
{
	return container_of(finder, struct file_symbols, finder);
}

static void add_nameless(struct nameless *nameless, const char *name)
{
	array_each(known, nameless->names)
		if (strcmp(*known, name) == 0)
			return;
	if (arrlen(nameless->names) == MAX_NAMED_IN_NOTE)
		nameless->more = true;
	else
		arrput(nameless->names, xstrdup(name));
}

static struct text kernel_label(struct symbol_finder *finder, uint64_t address)
{
	struct file_symbols *self = self_of(finder);
	struct text label = file_kernel_label(&self->kernel, address);

	if (self->kernel.lacks_names)
		add_nameless(self->features->kernel_build_id.size ? &self->not_found
								  : &self->unproven,
			     "the kernel");
	self->kernel.lacks_names = false;
	return label;
}

/* simpleperf makes each compiled method a file of its own, which would crowd out all others. */
static void rename_jit_code(struct object *object)
{
	if (!strstr(object->path, "_jit_app_cache") && !strstr(object->path, "_jit_zygote_cache"))
		return;
	free(object->path);
	object->path = xstrdup("[JIT cache]");
}

static void load(struct symbol_finder *finder, struct object *object)
{
	struct file_symbols *self = self_of(finder);
	struct objects *objects = self->objects;
	struct elf_room *room = &self->room;

	if (!object->build_id.size)
		object->build_id = perf_features_build_id(self->features, object->path);
	object->elf = simpleperf_symbols(&self->features->files, object->path, room);
	if (object->elf)
		object->elf->build_id = object->build_id;
	else
		object->elf = elf_file_find(self->roots, object->path, &object->build_id, room);
	rename_jit_code(object);
	objects->over_limit |= object->elf && object->elf->too_large;
	if ((object->elf && object->elf->has_code) || *object->path != '/')
		return;
	if (object->build_id.size)
		add_nameless(&self->not_found, strrchr(object->path, '/') + 1);
	else if (!self->features->by_simpleperf)
		add_nameless(&self->unproven, strrchr(object->path, '/') + 1);
}

struct file_symbols *file_symbols_new(struct perf_features *features, struct objects *objects,
				      const char *symfs)
{
	struct file_symbols *self = xcalloc(1, sizeof(*self));
	const char *home = getenv("HOME"), **root = self->roots;

	*self = (struct file_symbols){
		{ kernel_label, load }, features, objects, .room.size = OBJECTS_MAX_MEMORY
	};
	if (symfs)
		*root++ = symfs;
	*root++ = "";
	if (home)
		*root = self->cache = xasprintf("%s/.debug", home);
	self->kernel = (struct file_kernel){ features, self->roots, { OBJECTS_MAX_MEMORY } };
	return self;
}

void file_symbols_free(struct file_symbols *symbols)
{
	if (!symbols)
		return;
	file_kernel_free(&symbols->kernel);
	paths_free(symbols->not_found.names);
	paths_free(symbols->unproven.names);
	free(symbols->cache);
	free(symbols);
}

struct symbol_finder *file_symbols_finder(struct file_symbols *symbols)
{
	return &symbols->finder;
}

void file_symbols_map_kernel(struct file_symbols *symbols, const struct perf_mapping *mapping)
{
	file_kernel_map(&symbols->kernel, mapping);
}

static void add_note(char ***notes, const struct nameless *nameless, const char *reason)
{
	struct buffer text = { 0 };

	if (!nameless->names)
		return;
	array_each(name, nameless->names)
		buffer_printf(&text, "%s%s", text.size ? ", " : "no names were found for ", *name);
	arrput(*notes, xasprintf("%s%s: %s", buffer_string(&text),
				 nameless->more ? " and others" : "", reason));
	buffer_free(&text);
}

char **file_symbols_notes(const struct file_symbols *symbols)
{
	char **notes = NULL;

	add_note(&notes, &symbols->not_found,
		 "--symfs can give the same build of each binary, or what 'perf archive' packs");
	add_note(&notes, &symbols->unproven,
		 "the file has no build id to prove which binary ran; record with --buildid-mmap, "
		 "or "
		 "run 'perf inject --buildid-all' where it was recorded");
	if (symbols->objects->over_limit)
		arrput(notes,
		       xstrdup("some functions have no name, as their symbols or mappings are "
			       "past the limits"));
	return notes;
}
