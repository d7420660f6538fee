/* The items of a ring, and the runs of them that packets hold. */
#pragma once

#include "base/buffer.h"
#include "timeline/event.h"

#define ITEM_HEADER_SIZE 16
/* Drivers use 4 or 8 KiB. */
#define RING_MAX_SIZE (32 * KIB)
#define INTERRUPT_PID INT64_C(0xffffffff)

/* The vendor only ever appends numbers, so these are valid for every version of the header. */
enum ring_item_group {
	GROUP_KICK = 0,
	GROUP_TRANSFER = 1,
	GROUP_QUEUE = 2,
	GROUP_MKSYNC = 4,
	GROUP_PADDING = 255,
};

enum ring_item_class {
	CLASS_FUNCTION_ENTER = 0,
	CLASS_FUNCTION_EXIT = 1,
	CLASS_SYNC = 2,
	CLASS_CMD_START = 4,
	CLASS_CMD_END = 5,
	CLASS_CMD_COMP_START = 6,
	CLASS_CMD_COMP_END = 7,
};

/* Types up to TYPE_U64 are arrays whose elements have 1 << type bytes. */
enum ring_item_type { TYPE_U32 = 2, TYPE_U64 = 3, TYPE_SYNC = 15 };

struct ring_item {
	uint8_t group;
	uint8_t class;
	uint16_t token;
	uint32_t stamp; /* microseconds, in steps of a jiffy */
	uint32_t uid;
	uint8_t type;
	struct text payload;
};

enum ring_item_state {
	ITEM_WHOLE,
	ITEM_CUT, /* nothing is wrong with it, but it runs past the end */
	ITEM_MALFORMED,
};

/* Removes the item from the front of `rest`, if it is whole. */
enum ring_item_state ring_item_take(struct text *rest, struct ring_item *item);

/* What is left of a ring's contents: stretches with unknown gaps between them. */
struct ring_block {
	int64_t pid;
	struct buffer bytes;
	size_t *gaps;  /* stb_ds array of the offsets at which something is missing */
	bool headless; /* its start is missing */
	bool cut;      /* its end is missing */
};

/* Appends the block's whole items to a packet, as runs. Returns false if any were lost. */
bool ring_block_put_runs(const struct ring_block *block, struct buffer *packet);
void ring_block_free(struct ring_block *block);

/* Items that one process wrote with no other of its own between them. */
struct ring_run {
	int64_t pid;
	struct text items;
};

bool ring_run_take(struct cursor *packet, struct ring_run *run);
