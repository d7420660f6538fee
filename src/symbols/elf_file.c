#include <fcntl.h>
#include <gelf.h>
#include <pthread.h>
#include <stdio.h>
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

int open_regular_file(const char *path, struct stat *status)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	char same_file[32];

	if (handle < 0)
		return -1;
	snprintf(same_file, sizeof(same_file), "/proc/self/fd/%d", handle);
	/* The files of /proc have no size, and reading some takes their contents away. */
	if (fstat(handle, status) == 0 && S_ISREG(status->st_mode) && status->st_size)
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
		    memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0) {
			file->build_id.size = MIN(note.n_descsz, sizeof(file->build_id.bytes));
			memcpy(file->build_id.bytes, bytes + description, file->build_id.size);
		}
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

static void take_functions(struct elf_file *file, Elf_Data *symbols, const Elf_Data *names,
			   bool marks_thumb)
{
	GElf_Sym symbol;

	file->names = xrealloc(NULL, names->d_size + 1);
	memcpy(file->names, names->d_buf, names->d_size);
	file->names[names->d_size] = '\0';
	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
		struct elf_function function = { symbol.st_value & ~(uint64_t)marks_thumb,
						 symbol.st_size, symbol.st_name };

		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
		    !symbol.st_size || symbol.st_size > UINT32_MAX ||
		    symbol.st_name >= names->d_size)
			continue;
		function.obscurity = obscurity_of(&symbol, name_at(file->names + symbol.st_name));
		arrput(file->functions, function);
	}
	array_sort(file->functions, by_address);
	file->memory = names->d_size + arrcap(file->functions) * sizeof(*file->functions);
}

static void read_functions(struct elf_file *file, Elf *elf, bool marks_thumb, size_t room)
{
	GElf_Shdr header, names_header;
	Elf_Scn *section = find_section(elf, SHT_SYMTAB, &header), *names_section;
	Elf_Data *symbols, *names;

	file->stripped = !section;
	section = section ?: find_section(elf, SHT_DYNSYM, &header);
	names_section = section ? elf_getscn(elf, header.sh_link) : NULL;
	if (!gelf_getshdr(names_section, &names_header) || names_header.sh_type != SHT_STRTAB ||
	    (header.sh_flags | names_header.sh_flags) & SHF_COMPRESSED)
		return;
	file->too_large = add_saturating(header.sh_size, names_header.sh_size) >
			  MIN(room, ELF_MAX_SYMBOLS_SIZE);
	if (file->too_large)
		return;
	symbols = elf_getdata(section, NULL);
	names = elf_getdata(names_section, NULL);
	if (symbols && names && names->d_buf)
		take_functions(file, symbols, names, marks_thumb);
}

static void set_up_libelf(void)
{
	elf_version(EV_CURRENT);
}

struct elf_file *elf_file_read(int fd, size_t room)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct elf_file *file = NULL;
	GElf_Ehdr header;
	Elf *elf;

	pthread_once(&once, set_up_libelf);
	elf = has_plain_counts(fd) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	if (elf && gelf_getehdr(elf, &header)) {
		file = xcalloc(1, sizeof(*file));
		read_segments(file, elf);
		read_functions(file, elf, header.e_machine == EM_ARM, room);
	}
	elf_end(elf);
	return file;
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	arrfree(file->segments);
	arrfree(file->functions);
	free(file->names);
	free(file);
}

static struct elf_file *read_if_built_as(const char *path, const struct build_id *build_id,
					 size_t room)
{
	struct stat status;
	int fd = open_regular_file(path, &status);
	struct elf_file *file = fd < 0 ? NULL : elf_file_read(fd, room);

	if (fd >= 0)
		close(fd);
	if (file && file->build_id.size == build_id->size &&
	    memcmp(file->build_id.bytes, build_id->bytes, build_id->size) == 0)
		return file;
	elf_file_free(file);
	return NULL;
}

/* Where gdb, distributions and Yocto put them; then the file itself, in a tree or a flat folder. */
static char **list_places(const char *root, const char *path, const struct build_id *build_id)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	char hex[2 * sizeof(build_id->bytes) + 1], **places = NULL;

	for (size_t i = 0; i < build_id->size; i++)
		sprintf(hex + 2 * i, "%02x", build_id->bytes[i]);
	arrput(places, xasprintf("%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, hex, hex + 2));
	arrput(places, xasprintf("%s/usr/lib/debug%s.debug", root, path));
	arrput(places, xasprintf("%s/usr/lib/debug%s", root, path));
	arrput(places, xasprintf("%s%.*s.debug/%s", root, (int)(name - path), path, name));
	arrput(places, xasprintf("%s%s.debug", root, path));
	if (*root) {
		arrput(places, xasprintf("%s%s", root, path));
		arrput(places, xasprintf("%s/%s.debug", root, name));
		arrput(places, xasprintf("%s/%s", root, name));
	}
	return places;
}

struct elf_file *elf_file_find(const char *root, const char *path, const struct build_id *build_id,
			       size_t room)
{
	char **places = build_id->size ? list_places(root, path, build_id) : NULL;
	struct elf_file *best = NULL;

	array_each(place, places) {
		struct elf_file *file =
			best && !best->stripped ? NULL : read_if_built_as(*place, build_id, room);

		if (file) {
			elf_file_free(best);
			best = file;
		}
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
	former.segments = debug->segments;
	*debug = former;
	elf_file_free(debug);
}

uint64_t elf_file_address(const struct elf_file *file, uint64_t offset)
{
	array_each(segment, file->segments)
		if (offset - segment->offset < segment->size)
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
	return name_at(file->names + function->name);
}
