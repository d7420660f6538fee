/* A target turns bytes into files in the current directory, and runs real commands on them. */
#pragma once

#include "base/buffer.h"

/* Parts one input into several files or packets. Unlike a length, it survives insertions. */
#define PART_MARK "\n%%%\n"

struct target {
	const char *name;
	/* The files that the parts go to, in order and parted by blanks. */
	const char *files;
	/* Takes its share of the input first. If it returns false, no command is run. */
	bool (*prepare)(struct text *input, struct buffer *argument);
	/* If set, this runs first and must succeed. */
	const char *gate;
	/* Ends with NULL. The word @ stands for the argument that `prepare` made. */
	const char *const *commands;
};

/* NULL past the last. */
const struct target *target_at(size_t index);

/* These abort on a fault. */
const struct target *target_named(const char *name);
/* Unless `thorough`, the input's size picks one of the commands. */
void target_run(const struct target *target, struct text input, bool thorough);
void write_file(const char *path, struct text contents);

struct text take_part(struct text *rest);
