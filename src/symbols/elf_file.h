/*
 * The functions of a program or library. The file may be anybody's: it is read, never mapped, so
 * that cutting it short cannot crash the reader, and no size in it is trusted.
 */
#pragma once

#include <stdatomic.h>
#include <sys/stat.h>

#include "base/buffer.h"

/* For the symbols and their names in one file. */
#define ELF_MAX_SYMBOLS_SIZE (64 * MIB)

struct build_id {
	uint8_t size; /* 0 if the file has none */
	uint8_t bytes[32];
};

struct build_id build_id_of(struct text bytes);
bool build_id_same(const struct build_id *a, const struct build_id *b);
/* "ROOT/.build-id/ab/cdef" and the ending, for the caller to free. The id must not be empty. */
char *build_id_path(const char *root, const struct build_id *id, const char *ending);

/* The memory that the symbols of several files share, on any thread. It must outlive them. */
struct elf_room {
	size_t size;
	atomic_size_t taken;
};

struct elf_file {
	struct build_id build_id;
	struct elf_segment *segments;	/* those with code */
	struct elf_function *functions; /* by address */
	struct buffer names;
	/* Of a kernel: _text and _stext, by which perf says where it was loaded. Or 0. */
	uint64_t text_address;
	uint64_t stext_address;
	struct elf_room *room;
	size_t memory;	/* what it takes of that */
	bool has_code;	/* unlike a debug file, so its offsets are those of the program */
	bool stripped;	/* it names at most what it exports */
	bool too_large; /* symbols were left out */
};

/*
 * Opens only a file with stored contents, since opening a device or reading a file of the kernel's
 * may act on something. Returns -1 if not.
 */
int open_regular_file(const char *path, struct stat *status);

/* NULL if it is no ELF file. Symbols that do not fit in `room` are left out. */
struct elf_file *elf_file_read(int fd, struct elf_room *room);
void elf_file_free(struct elf_file *file);
/*
 * Looks below `roots`, which end in NULL, for the symbols of the file that was at `path`: in a copy
 * of it, or in a debug file. Only the same build will do. NULL if there is none.
 */
struct elf_file *elf_file_find(const char *const *roots, const char *path,
			       const struct build_id *build_id, struct elf_room *room);
/* Replaces the file's functions with those of `debug`, and frees that. */
void elf_file_adopt(struct elf_file *file, struct elf_file *debug);

/*
 * For a table that another tool made of a file's functions: begin with where its code lies, add
 * each, and end.
 */
struct elf_file *elf_table_begin(uint64_t offset, uint64_t address, struct elf_room *room);
void elf_table_add(struct elf_file *file, uint64_t address, uint32_t size, struct text name);
void elf_table_end(struct elf_file *file);

/* The address at which the file has the code that lies at this offset in it; 0 if none does. */
uint64_t elf_file_address(const struct elf_file *file, uint64_t offset);
/* The function that holds the address, as the linker names it. Empty if none does. */
struct text elf_file_function(const struct elf_file *file, uint64_t address);
