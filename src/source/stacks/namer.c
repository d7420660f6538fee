#include "source/stacks/namer.h"
#include "symbols/demangle.h"

#define MAX_MEMORY (256 * MIB)

enum { MAX_FILES = 4096, MAX_DEMANGLED = 16384 };

struct demangled {
	char *key;
	const char *value;
};

struct found_file {
	struct build_id key;
	struct elf_file *value; /* NULL if there is none */
};

void namer_free(struct namer *namer)
{
	for (ptrdiff_t i = 0; i < hmlen(namer->files); i++)
		elf_file_free(namer->files[i].value);
	hmfree(namer->files);
	shfree(namer->demangled);
	buffer_free(&namer->text);
}

static const struct elf_file *find_file(struct namer *namer, const struct stored_object *object)
{
	ptrdiff_t at = hmgeti(namer->files, object->build_id);
	struct elf_file *file;
	char *path;

	if (at >= 0)
		return namer->files[at].value;
	if (hmlen(namer->files) == MAX_FILES)
		return NULL;
	path = xasprintf("%.*s", TEXT_ARGS(object->path));
	namer->room.size = MAX_MEMORY;
	file = elf_file_find((const char *[]){ namer->symfs, NULL }, path, &object->build_id,
			     &namer->room);
	hmput(namer->files, object->build_id, file);
	if ((file && file->too_large) || hmlen(namer->files) == MAX_FILES)
		outlet_note(namer->outlet,
			    "--symfs: some files or their symbols are past the limits");
	free(path);
	return file;
}

static struct text look_up(struct namer *namer, const struct stored_object *object,
			   uint64_t address)
{
	const struct elf_file *file = address ? find_file(namer, object) : NULL;
	struct text name = file ? elf_file_function(file, address) : text_of("");

	*(name.size ? &namer->named_any : &namer->lacked_any) = true;
	return name;
}

static struct text readable(struct namer *namer, struct text name)
{
	char mangled[REGISTRY_MAX_NAME_SIZE];
	const char *known;

	if (!text_starts(name, "_Z"))
		return name;
	text_copy(name, mangled, sizeof(mangled));
	if (shlen(namer->demangled) == MAX_DEMANGLED)
		shfree(namer->demangled);
	if (!namer->demangled)
		sh_new_strdup(namer->demangled);
	known = shget(namer->demangled, mangled);
	if (!known) {
		namer->text.size = 0;
		demangle(mangled, &namer->text);
		known = outlet_intern(namer->outlet, buffer_text(&namer->text));
		shput(namer->demangled, mangled, known);
	}
	return text_of(known);
}

static struct text without_folder(struct text path)
{
	const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;

	return slash ? text_between(slash + 1, text_end(path)) : path;
}

const struct function *namer_function(struct namer *namer, const struct stored_object *object,
				      uint64_t address, struct text name)
{
	if (!name.size && object && namer->symfs)
		name = look_up(namer, object, address);
	return outlet_function(namer->outlet, readable(namer, name),
			       object ? without_folder(object->path) : text_of(""), false);
}

const struct function *namer_function_at(struct namer *namer, const struct stored_object *object,
					 uint64_t offset)
{
	const struct elf_file *file = namer->symfs ? find_file(namer, object) : NULL;

	return namer_function(namer, object, file ? elf_file_address(file, offset) : 0,
			      text_of(""));
}

const struct stack *namer_stack(const struct namer *namer, const struct function **functions,
				size_t depth, size_t link_at)
{
	const struct stack *stack = NULL;

	if (!functions[0])
		return NULL;
	for (size_t i = depth; i-- > 0;) {
		const struct function *function = functions[i];

		if (!function)
			continue;
		if (stack && stack->function == function && (!function->name || i + 1 == link_at))
			continue;
		stack = outlet_stack(namer->outlet, stack, function);
		if (!stack)
			return outlet_stack(namer->outlet, NULL, functions[0]);
	}
	return stack;
}

void namer_finish(struct namer *namer)
{
	if (namer->lacked_any && !namer->named_any)
		outlet_note(
			namer->outlet,
			"--symfs named no function: %s has no file with symbols and the build id "
			"of one that ran",
			namer->symfs);
}
