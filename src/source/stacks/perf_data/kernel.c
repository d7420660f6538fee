#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/root.h"
#include "source/stacks/perf_data/kernel.h"

#define KERNEL_PATH "[kernel.kallsyms]"

enum { MAX_MODULES = 4096 };

struct kernel_module {
	uint64_t start;
	uint64_t size;
	char name[64];
	struct elf_file *table; /* simpleperf's, or NULL */
};

void file_kernel_free(struct file_kernel *kernel)
{
	array_each(module, kernel->modules)
		elf_file_free(module->table);
	arrfree(kernel->modules);
	kallsyms_free(&kernel->kallsyms);
	elf_file_free(kernel->table);
	buffer_free(&kernel->label);
}

/* "/lib/modules/6.1/snd-soc.ko.xz" and "[snd_soc]" are both snd_soc. */
static void name_module(struct kernel_module *module, const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path + (*path == '[');

	text_copy((struct text){ name, strcspn(name, ".]") }, module->name, sizeof(module->name));
	for (char *dash = module->name; (dash = strchr(dash, '-'));)
		*dash = '_';
}

static void add_module(struct file_kernel *kernel, const struct perf_mapping *mapping)
{
	struct kernel_module module = { mapping->start, mapping->size };
	size_t at = array_count_up_to(kernel->modules, start, module.start);

	/* kptr_restrict shows every module at 0. */
	if (!module.start || arrlen(kernel->modules) == MAX_MODULES)
		return;
	name_module(&module, mapping->path.data);
	array_each(other, kernel->modules)
		if (strcmp(other->name, module.name) == 0)
			return;
	module.table =
		simpleperf_symbols(&kernel->features->files, mapping->path.data, &kernel->room);
	arrins(kernel->modules, at, module);
}

void file_kernel_map(struct file_kernel *kernel, const struct perf_mapping *mapping)
{
	struct text path = mapping->path;

	if (!perf_path_is_kernel(path)) {
		if (text_find(path, ".ko") || text_starts(path, "["))
			add_module(kernel, mapping);
		return;
	}
	kernel->mapped = true;
	kernel->start = mapping->start;
	kernel->size = mapping->size;
	kernel->anchor_is_stext = text_ends(path, "_stext");
	kernel->anchor = kernel->anchor_is_stext || text_ends(path, "_text") ? mapping->offset : 0;
	if (mapping->build_id.size)
		kernel->features->kernel_build_id = build_id_of(mapping->build_id);
}

static struct build_id running_build_id(void)
{
	struct buffer notes = { 0 };
	struct build_id id = { 0 };

	root_read(&(struct root){ "" }, "/sys/kernel/notes", 64 * KIB, &notes);
	for (struct cursor rest = { buffer_text(&notes) }; rest.rest.size;) {
		uint64_t name_size = cursor_u32(&rest), size = cursor_u32(&rest);
		uint32_t type = cursor_u32(&rest);
		struct text name = cursor_bytes(&rest, (name_size + 3) & ~UINT64_C(3));
		struct text bytes = cursor_bytes(&rest, (size + 3) & ~UINT64_C(3));

		if (type == NT_GNU_BUILD_ID && text_is(text_until_nul(name), ELF_NOTE_GNU))
			id = build_id_of(text_head(bytes, size));
	}
	buffer_free(&notes);
	return id;
}

/* Each boot may put the kernel somewhere else. Returns false if that cannot be worked out. */
static bool find_shift(struct file_kernel *kernel, uint64_t text_address, uint64_t stext_address)
{
	uint64_t anchor = kernel->anchor_is_stext ? stext_address : text_address;

	kernel->shift = anchor - kernel->anchor;
	return anchor;
}

static bool try_kallsyms(struct file_kernel *kernel, int fd)
{
	struct kallsyms *kallsyms = &kernel->kallsyms;

	if (fd < 0)
		return false;
	kallsyms_read(kallsyms, fd, KALLSYMS_MAX_SIZE);
	close(fd);
	if (find_shift(kernel, kallsyms->text_address, kallsyms->stext_address))
		return true;
	kallsyms_free(kallsyms);
	*kallsyms = (struct kallsyms){ 0 };
	return false;
}

static bool try_vmlinux(struct file_kernel *kernel, char *path)
{
	struct elf_file *file = elf_file_find(kernel->roots, path,
					      &kernel->features->kernel_build_id, &kernel->room);

	free(path);
	if (file && find_shift(kernel, file->text_address, file->stext_address))
		kernel->table = file;
	else
		elf_file_free(file);
	return kernel->table;
}

static bool find_same_build(struct file_kernel *kernel)
{
	const struct build_id *id = &kernel->features->kernel_build_id;
	struct build_id running;

	if (!id->size || !kernel->anchor)
		return false;
	/* perf keeps a copy of kallsyms for each build. */
	for (const char *const *root = kernel->roots; *root; root++) {
		char *path = build_id_path(*root, id, "/kallsyms");
		int fd = open_regular_file(path, &(struct stat){ 0 });

		free(path);
		if (try_kallsyms(kernel, fd))
			return true;
	}
	running = running_build_id();
	return (build_id_same(id, &running) &&
		try_kallsyms(kernel, open("/proc/kallsyms", O_RDONLY | O_CLOEXEC))) ||
	       try_vmlinux(kernel, xasprintf("/boot/vmlinux-%s", kernel->features->release)) ||
	       try_vmlinux(kernel, xstrdup("/vmlinux"));
}

static void search(struct file_kernel *kernel)
{
	struct perf_features *features = kernel->features;

	kernel->searched = true;
	kallsyms_sort(&features->kallsyms);
	kernel->table = simpleperf_symbols(&features->files, KERNEL_PATH, &kernel->room);
	kernel->lacks_names =
		!kernel->table && !features->kallsyms.symbols && !find_same_build(kernel);
}

static struct text find_name(struct file_kernel *kernel, uint64_t address)
{
	const char *stored = kallsyms_find(&kernel->features->kallsyms, address);

	if (stored)
		return text_of(stored);
	/* Another boot's modules lay elsewhere. */
	if (!kernel->features->by_simpleperf && address - kernel->start >= kernel->size)
		return text_of("");
	if (kernel->table)
		return elf_file_function(kernel->table, address + kernel->shift);
	stored = kallsyms_find(&kernel->kallsyms, address + kernel->shift);
	return text_of(stored && !strchr(stored, '[') ? stored : "");
}

static struct text module_label(struct file_kernel *kernel, const struct kernel_module *module,
				uint64_t address)
{
	uint64_t offset = address - module->start;
	struct text name = { 0 };

	if (module->table)
		name = elf_file_function(module->table, elf_file_address(module->table, offset));
	if (!name.size && kernel->features->by_simpleperf) {
		struct text label = find_name(kernel, address);

		text_take_word(&label, &name);
	}
	if (name.size)
		buffer_printf(&kernel->label, "%.*s [%s]", TEXT_ARGS(name), module->name);
	else
		buffer_printf(&kernel->label, "+%" PRIx64 " [%s]", offset, module->name);
	return buffer_text(&kernel->label);
}

struct text file_kernel_label(struct file_kernel *kernel, uint64_t address)
{
	size_t count = array_count_up_to(kernel->modules, start, address);
	const struct kernel_module *module = count ? &kernel->modules[count - 1] : NULL;
	struct text name;

	/* As when a counter of user space alone interrupts late: the object is unknown. */
	if (!kernel->mapped)
		return text_of("+ []");
	if (!kernel->searched)
		search(kernel);
	kernel->label.size = 0;
	if (module && address - module->start < module->size)
		return module_label(kernel, module, address);
	name = find_name(kernel, address);
	if (name.size || !kernel->start || address - kernel->start >= kernel->size)
		return name;
	buffer_printf(&kernel->label, "+%" PRIx64, address - kernel->start);
	return buffer_text(&kernel->label);
}
