/* Hardware with a few slots, each of which can be told to count one thing. */
#pragma once

#include "base/util.h"

enum { BLOCK_MAX_SLOTS = 64, SLOT_MAX_SELECTS = 3 };

/* In 32-bit words. */
struct slot_registers {
	uint32_t selects[SLOT_MAX_SELECTS]; /* the select, then those of the slices */
	uint32_t low, high;
};

struct block {
	const char *name;
	unsigned slot_count; /* reserved ones included */
	uint64_t reserved;   /* a bit for each slot that only a demand naming it may take */

	/* For a GPU's counter groups, which are programmed through registers. */
	const char *chip; /* "A7XX" */
	const char *pipe; /* "BR", "BV" or NULL */
	int driver_id;	  /* the kernel driver's number for it; -1 if unknown */
	const struct slot_registers *registers; /* one for each slot; NULL if unknown */
	unsigned select_count;
};

static inline uint64_t slot_bit(unsigned slot)
{
	return UINT64_C(1) << slot;
}

/* A bit for each slot that anything may take. */
static inline uint64_t block_open_slots(const struct block *block)
{
	uint64_t all =
		block->slot_count < BLOCK_MAX_SLOTS ? slot_bit(block->slot_count) - 1 : UINT64_MAX;

	return all & ~block->reserved;
}
