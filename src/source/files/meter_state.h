/* What the decoder keeps for each file and each gauge. */
#pragma once

#include "source/files/files.h"

/* The latest reading. */
struct metered_file {
	const char *path;
	bool seen;
	bool fresh; /* it came with this packet */
	int error;
	int64_t read_ns;
	struct buffer contents;
};

struct meter {
	const struct file_rule *rule;
	const struct outlet *outlet;
	const char *reason; /* why it has no files, or NULL */
	unsigned instance;
	const struct metered_file *files[GAUGE_MAX_FILES]; /* absent companions are NULL */
	struct fields fields;

	bool pending; /* its own file was read, but a companion not yet */
	uint64_t round;
	struct sample mean; /* of this round's rows; a sum until the round ends */
	struct row *rows;   /* stb_ds array */
	struct buffer key;
	int64_t *skipped_ns; /* stb_ds array: the readings that its device's rest has cost so far */
};
