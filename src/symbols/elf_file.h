/*
 * The functions of a program or library. The file may be anybody's: it is read, never mapped, so
 * that cutting it short cannot crash the reader, and no size in it is trusted.
 */
#pragma once

#include <sys/stat.h>

#include "base/text.h"

/* For the symbols and their names in one file. */
#define ELF_MAX_SYMBOLS_SIZE (64 * MIB)

struct build_id {
	uint8_t size; /* 0 if the file has none */
	uint8_t bytes[32];
};

struct elf_file {
	struct build_id build_id;
	struct elf_segment *segments;	/* those with code */
	struct elf_function *functions; /* by address */
	char *names;
	size_t memory;	/* what all this takes */
	bool stripped;	/* it names at most what it exports */
	bool too_large; /* its symbols were left out */
};

/* Opens only a regular file, since merely opening a device may act on it. Returns -1 if not. */
int open_regular_file(const char *path, struct stat *status);

/* NULL if it is no ELF file. Symbols that take more than `room` bytes are left out. */
struct elf_file *elf_file_read(int fd, size_t room);
void elf_file_free(struct elf_file *file);
/*
 * Looks below `root` for the symbols of the file that was at `path`: in a copy of it, or in a debug
 * file. Only the same build will do. NULL if there is none.
 */
struct elf_file *elf_file_find(const char *root, const char *path, const struct build_id *build_id,
			       size_t room);
/* Replaces the file's functions with those of `debug`, and frees that. */
void elf_file_adopt(struct elf_file *file, struct elf_file *debug);

/* The address at which the file has the code that lies at this offset in it; 0 if none does. */
uint64_t elf_file_address(const struct elf_file *file, uint64_t offset);
/* The function that holds the address, as the linker names it. Empty if none does. */
struct text elf_file_function(const struct elf_file *file, uint64_t address);
