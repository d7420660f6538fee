/* The files that processes have mapped, and their symbols, which are read when first needed. */
#pragma once

#include "base/buffer.h"
#include "source/stacks/loader.h"
#include "source/stacks/perf_record.h"
#include "symbols/elf_file.h"

#define OBJECTS_MAX_MEMORY (128 * MIB)
enum { MAX_OBJECTS = 16384 };

struct object {
	char *path; /* as the process saw it; or a name in brackets, if it is no file */
	dev_t device;
	uint64_t inode;
	struct build_id build_id; /* if it is known without reading the file */
	struct elf_file *elf;	  /* NULL until it has been read */
	/* A file can be rewritten, and an inode used again, so `elf` holds for earlier mappings
	 * only. */
	int64_t checked_ns;
	struct stat status;
	struct job *job; /* that reads or checks it */
	bool in_use;
};

/* Executable memory. */
struct code_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct object *object; /* NULL past the limit */
	int64_t since_ns;
	bool asked; /* for its symbols */
};

/* Start from { loader }. */
struct objects {
	struct loader *loader;
	struct object_entry *by_identity;
	struct buffer key;
	bool over_limit; /* some file's symbols were left out */
};

void objects_free(struct objects *objects);
struct code_mapping objects_map(struct objects *objects, const struct perf_mapping *told,
				int64_t time_ns);
/* Frees those that were not marked `in_use` since the last call. */
void objects_sweep(struct objects *objects);

/* Sees to the symbols of a mapping of `pid`. Returns the job that they still need, or NULL. */
const struct job *objects_prepare(struct objects *objects, struct code_mapping *mapping,
				  int32_t pid, int64_t now_ns);

/* NULL if the file could not be read, or not yet. */
static inline const struct elf_file *mapping_symbols(const struct code_mapping *mapping)
{
	const struct object *object = mapping->object;

	return object && mapping->since_ns <= object->checked_ns ? object->elf : NULL;
}
