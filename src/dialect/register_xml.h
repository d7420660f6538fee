/* Freedreno's register XML, as far as counters need it: offsets and enums, for one chip. */
#pragma once

#include "dialect/xml_file.h"

enum { REGISTER_MAX_FILES = 64 };

struct register_definition {
	const char *key; /* its name */
	uint64_t offset, stride, length;
	bool is_array;
};

struct register_database {
	struct description *file;
	unsigned generation; /* 7 for A7XX; 0 takes every variant */
	struct register_definition *registers;
	struct {
		const char *key;
		const struct element *value;
	} * enums;
	const char *folder, *tree;
	const char **loaded;
	struct arena arena;
};

/* 7 for "A7XX", or 0. */
unsigned adreno_generation(struct text chip);

/* For the XML that lies beside `file`. Imports cannot leave that tree. */
void register_database_init(struct register_database *database, struct description *file,
			    unsigned generation);
/* Loads a file of that directory, with its imports. False if there is none. */
bool register_database_load(struct register_database *database, const char *name);
void register_database_free(struct register_database *database);
/* Each is NULL if there is none. */
const struct register_definition *register_find(struct register_database *database,
						const char *name);
const struct element *register_enum(struct register_database *database, const char *name);

/* Lints a register file that was named by itself. */
void register_xml_check(struct description *file, const struct element *top);
