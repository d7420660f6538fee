/* Adds up a Mali's blocks of counters, whichever driver delivers them. */
#pragma once

#include "catalog/mali.h"

/* The counts since the sample before. */
struct mali_sample {
	const struct mali_word *words; /* stb_ds array of those that are wanted */
	uint64_t *sums;		       /* of each, over the instances of its block */
	uint64_t end_ns;	       /* by the best clock for lengths of time */
};

/* `contents` has words of 4 or 8 bytes, and may run past the block. Fails if one saturated. */
int mali_sample_add(struct mali_sample *sample, enum mali_block block, struct text contents,
		    size_t word_size, struct error *error);

/*
 * The raw layout is the hardware's own: the front end, the tiler, each slice, and then a block for
 * each bit of the core mask up to the highest, with nothing useful in those of absent cores.
 */
enum { MALI_RAW_BLOCK_SIZE = 256, MALI_RAW_MAX_BLOCKS = 2 + 16 + 64 };

int mali_sample_add_raw(struct mali_sample *sample, struct text dump, unsigned slices,
			uint64_t core_mask, struct error *error);

/* Sets a bit for the header, and one for each `words_per_bit` words of which one is wanted. */
void mali_sample_mask(const struct mali_sample *sample, enum mali_block block,
		      unsigned words_per_bit, uint64_t mask[2]);
