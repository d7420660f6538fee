#include <fcntl.h>
#include <gelf.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "symbols/elf_file.h"

#define MAX_NOTE_SIZE (4 * KIB)

enum { MAX_SEGMENTS = 64, MAX_NAME_SIZE = 1000 };

struct elf_segment {
	uint64_t offset;
	uint64_t size;
	uint64_t address;
};

struct elf_function {
	uint64_t address;
	uint32_t size;
	uint32_t name;	    /* an offset in `names` */
	uint32_t obscurity; /* among aliases, the lowest is shown */
};

struct build_id build_id_of(struct text bytes)
{
	struct build_id id = { MIN(bytes.size, sizeof(id.bytes)) };

	if (id.size)
		memcpy(id.bytes, bytes.data, id.size);
	return id;
}

bool build_id_same(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

char *build_id_path(const char *root, const struct build_id *id, const char *ending)
{
	char hex[2 * sizeof(id->bytes) + 1];

	for (size_t i = 0; i < id->size; i++)
		sprintf(hex + 2 * i, "%02x", id->bytes[i]);
	return xasprintf("%s/.build-id/%.2s/%s%s", root, hex, hex + 2, ending);
}

/* Most of the kernel's files have no size. Those of these file systems may claim one. */
static bool is_the_kernels(int handle)
{
	enum { CONFIGFS = 0x62656570 };
	static const uint32_t types[] = { PROC_SUPER_MAGIC, SYSFS_MAGIC, DEBUGFS_MAGIC, CONFIGFS,
					  EFIVARFS_MAGIC };
	struct statfs system;

	if (fstatfs(handle, &system) < 0)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if ((uint32_t)system.f_type == types[i])
			return true;
	return false;
}

int open_regular_file(const char *path, struct stat *status)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	char same_file[32];

	if (handle < 0)
		return -1;
	snprintf(same_file, sizeof(same_file), "/proc/self/fd/%d", handle);
	if (fstat(handle, status) == 0 && S_ISREG(status->st_mode) && status->st_size &&
	    !is_the_kernels(handle))
		fd = open(same_file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(handle);
	return fd;
}

/* libelf allocates for each section at once, and the extended count is bounded by nothing. */
static bool has_plain_counts(int fd)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header))
		return false;
	if (header.wide.e_ident[EI_CLASS] == ELFCLASS32)
		return header.narrow.e_phnum != PN_XNUM &&
		       (header.narrow.e_shnum || !header.narrow.e_shoff);
	return header.wide.e_phnum != PN_XNUM && (header.wide.e_shnum || !header.wide.e_shoff);
}

static void read_build_id(struct elf_file *file, Elf_Data *notes)
{
	size_t name, description;
	GElf_Nhdr note;

	for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &description));) {
		const char *bytes = notes->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0)
			file->build_id =
				build_id_of((struct text){ bytes + description, note.n_descsz });
	}
}

static void read_segments(struct elf_file *file, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_LOAD && header.p_flags & PF_X)
			arrput(file->segments,
			       ((struct elf_segment){ header.p_offset, header.p_filesz,
						      header.p_vaddr }));
		else if (header.p_type == PT_NOTE && header.p_filesz <= MAX_NOTE_SIZE)
			read_build_id(file,
				      elf_getdata_rawchunk(elf, header.p_offset, header.p_filesz,
							   header.p_align == 8 ? ELF_T_NHDR8
									       : ELF_T_NHDR));
	}
}

static Elf_Scn *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	return NULL;
}

/* A debug file keeps the sections of code, but empty. A file may also have no sections at all. */
static bool has_code(Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			return header.sh_type != SHT_NOBITS;
	return true;
}

/* Without a version, as in "memcpy@@GLIBC_2.17". */
static struct text name_at(const char *name)
{
	struct text whole = { name, strnlen(name, MAX_NAME_SIZE) }, part = { 0 };

	text_take_until(&whole, '@', &part);
	return part;
}

/* write is better known than __write, and free than cfree. */
static uint32_t obscurity_of(const GElf_Sym *symbol, struct text name)
{
	return text_starts(name, "_") << 17 | (GELF_ST_BIND(symbol->st_info) == STB_LOCAL) << 16 |
	       name.size;
}

static int by_address(const void *left, const void *right)
{
	const struct elf_function *a = left, *b = right;

	if (a->address != b->address)
		return ORDER(a->address, b->address);
	return a->obscurity != b->obscurity ? ORDER(b->obscurity, a->obscurity)
					    : ORDER(a->name, b->name);
}

/* Returns whether all files still fit in their room. */
static bool set_memory(struct elf_file *file, size_t memory)
{
	size_t change = memory - file->memory; /* which wraps, if it shrinks */

	file->memory = memory;
	return atomic_fetch_add(&file->room->taken, change) + change <= file->room->size;
}

struct elf_file *elf_table_begin(uint64_t offset, uint64_t address, struct elf_room *room)
{
	struct elf_file *file = xcalloc(1, sizeof(*file));

	arrput(file->segments, ((struct elf_segment){ offset, UINT64_MAX, address }));
	file->has_code = true;
	file->room = room;
	return file;
}

void elf_table_add(struct elf_file *file, uint64_t address, uint32_t size, struct text name)
{
	name = text_head(name, MAX_NAME_SIZE);
	file->too_large =
		file->too_large ||
		!set_memory(file, file->memory + sizeof(*file->functions) + name.size + 1);
	if (file->too_large)
		return;
	arrput(file->functions, ((struct elf_function){ address, size, file->names.size }));
	buffer_put_text(&file->names, name);
	buffer_putc(&file->names, '\0');
}

void elf_table_end(struct elf_file *file)
{
	array_sort(file->functions, by_address);
	set_memory(file, file->names.capacity + arrcap(file->functions) * sizeof(*file->functions));
}

static void take_functions(struct elf_file *file, Elf_Data *symbols, const Elf_Data *names,
			   bool marks_thumb)
{
	GElf_Sym symbol;

	file->names = (struct buffer){ xrealloc(NULL, names->d_size + 1), 0, names->d_size + 1 };
	buffer_put(&file->names, names->d_buf, names->d_size);
	buffer_putc(&file->names, '\0');
	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
		struct elf_function function = { symbol.st_value & ~(uint64_t)marks_thumb,
						 symbol.st_size, symbol.st_name };
		const char *name;

		if (symbol.st_shndx == SHN_UNDEF || symbol.st_name >= names->d_size)
			continue;
		name = file->names.data + symbol.st_name;
		if (strcmp(name, "_text") == 0)
			file->text_address = symbol.st_value;
		else if (strcmp(name, "_stext") == 0)
			file->stext_address = symbol.st_value;
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size ||
		    symbol.st_size > UINT32_MAX)
			continue;
		function.obscurity = obscurity_of(&symbol, name_at(name));
		arrput(file->functions, function);
	}
}

static void read_functions(struct elf_file *file, Elf *elf, bool marks_thumb)
{
	GElf_Shdr header, names_header;
	Elf_Scn *section = find_section(elf, SHT_SYMTAB, &header), *names_section;
	Elf_Data *symbols, *names;
	uint64_t size;

	file->stripped = !section;
	section = section ?: find_section(elf, SHT_DYNSYM, &header);
	names_section = section ? elf_getscn(elf, header.sh_link) : NULL;
	if (!gelf_getshdr(names_section, &names_header) || names_header.sh_type != SHT_STRTAB ||
	    (header.sh_flags | names_header.sh_flags) & SHF_COMPRESSED)
		return;
	/* The room is taken first, as other threads may be reading other files. */
	size = add_saturating(header.sh_size, names_header.sh_size);
	file->too_large = size > ELF_MAX_SYMBOLS_SIZE || !set_memory(file, size);
	symbols = file->too_large ? NULL : elf_getdata(section, NULL);
	names = symbols ? elf_getdata(names_section, NULL) : NULL;
	if (names && names->d_buf)
		take_functions(file, symbols, names, marks_thumb);
	elf_table_end(file);
}

static void set_up_libelf(void)
{
	elf_version(EV_CURRENT);
}

/* If a build is `wanted`, the symbols of any other are not even read. */
static struct elf_file *read_build(int fd, const struct build_id *wanted, struct elf_room *room)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct elf_file *file = NULL;
	GElf_Ehdr header;
	Elf *elf;

	pthread_once(&once, set_up_libelf);
	elf = has_plain_counts(fd) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	if (elf && gelf_getehdr(elf, &header)) {
		file = xcalloc(1, sizeof(*file));
		file->room = room;
		read_segments(file, elf);
	}
	if (file && wanted && !build_id_same(&file->build_id, wanted)) {
		elf_file_free(file);
		file = NULL;
	} else if (file) {
		file->has_code = has_code(elf);
		read_functions(file, elf, header.e_machine == EM_ARM);
	}
	elf_end(elf);
	return file;
}

struct elf_file *elf_file_read(int fd, struct elf_room *room)
{
	return read_build(fd, NULL, room);
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	set_memory(file, 0);
	arrfree(file->segments);
	arrfree(file->functions);
	buffer_free(&file->names);
	free(file);
}

static struct elf_file *read_if_built_as(const char *path, const struct build_id *build_id,
					 struct elf_room *room)
{
	struct stat status;
	int fd = open_regular_file(path, &status);
	struct elf_file *file = fd < 0 ? NULL : read_build(fd, build_id, room);

	if (fd >= 0)
		close(fd);
	return file;
}

/* Where gdb, distributions and Yocto put them; then the file itself, in a tree, perf's cache or a
 * flat folder. */
static char **add_places(char **places, const char *root, const char *path,
			 const struct build_id *build_id)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	char *debug_root = xasprintf("%s/usr/lib/debug", root);

	arrput(places, build_id_path(debug_root, build_id, ".debug"));
	free(debug_root);
	arrput(places, xasprintf("%s/usr/lib/debug%s.debug", root, path));
	arrput(places, xasprintf("%s/usr/lib/debug%s", root, path));
	arrput(places, xasprintf("%s%.*s.debug/%s", root, (int)(name - path), path, name));
	arrput(places, xasprintf("%s%s.debug", root, path));
	arrput(places, xasprintf("%s%s", root, path));
	if (*root) {
		arrput(places,
		       build_id_path(root, build_id, strcmp(path, "[vdso]") ? "/elf" : "/vdso"));
		arrput(places, xasprintf("%s/%s.debug", root, name));
		arrput(places, xasprintf("%s/%s", root, name));
	}
	return places;
}

/* Of two files of one build, either of which may be NULL: the better names, and the code. */
static struct elf_file *combine(struct elf_file *known, struct elf_file *found)
{
	if (!known || !found)
		return known ?: found;
	if (!known->has_code && found->has_code) {
		struct elf_file *debug = known;

		known = found;
		found = debug;
	}
	if (known->stripped && !found->stripped)
		elf_file_adopt(known, found);
	else
		elf_file_free(found);
	return known;
}

struct elf_file *elf_file_find(const char *const *roots, const char *path,
			       const struct build_id *build_id, struct elf_room *room)
{
	struct elf_file *best = NULL;
	char **places = NULL;

	for (; *roots && build_id->size; roots++)
		places = add_places(places, *roots, path, build_id);
	array_each(place, places) {
		if (!best || best->stripped || !best->has_code)
			best = combine(best, read_if_built_as(*place, build_id, room));
		free(*place);
	}
	arrfree(places);
	return best;
}

void elf_file_adopt(struct elf_file *file, struct elf_file *debug)
{
	struct elf_file former = *file;

	*file = *debug;
	file->segments = former.segments;
	file->has_code = former.has_code;
	former.segments = debug->segments;
	*debug = former;
	elf_file_free(debug);
}

uint64_t elf_file_address(const struct elf_file *file, uint64_t offset)
{
	array_each(segment, file->segments)
		if (file->has_code && offset - segment->offset < segment->size)
			return offset - segment->offset + segment->address;
	return 0;
}

struct text elf_file_function(const struct elf_file *file, uint64_t address)
{
	size_t count = array_count_up_to(file->functions, address, address);
	const struct elf_function *function = count ? &file->functions[count - 1] : NULL;

	/* Between the functions that a stripped library exports lie all those that it does not. */
	if (!function || address - function->address >= function->size)
		return text_of("");
	return name_at(file->names.data + function->name);
}
