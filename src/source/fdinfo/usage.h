/* What one fdinfo text says, whichever driver wrote it. */
#pragma once

#include "base/text.h"

enum { USAGE_MAX_PARTS = 16, USAGE_NAME_SIZE = 63 };

enum usage_key {
	/* Of a queue, which the kernel calls an engine. */
	USAGE_CAPACITY,
	USAGE_BUSY_NS,
	USAGE_CYCLES,
	USAGE_TOTAL_CYCLES,
	USAGE_MAX_HZ,
	USAGE_HZ,
	/* Of a memory region. */
	USAGE_RESIDENT,
	USAGE_ALLOCATED,
	USAGE_SHARED,
	USAGE_KEY_COUNT,
};

/* A queue or a region. Values are in ns, Hz and bytes. */
struct usage_part {
	struct text name;
	bool has[USAGE_KEY_COUNT];
	uint64_t values[USAGE_KEY_COUNT];
};

/* Borrows from the text. */
struct usage {
	struct text driver; /* empty if the file is no DRM client */
	struct text client_id;
	struct text pci_address;
	size_t part_count;
	struct usage_part parts[USAGE_MAX_PARTS];
};

/* Returns the number of lines that should hold a number but do not, or are past the limit. */
size_t usage_parse(struct text text, struct usage *usage);
