#include "source/mali_gpu/sample.h"
#include "base/bytes.h"

int mali_sample_add(struct mali_sample *sample, enum mali_block block, struct text contents,
		    size_t word_size, struct error *error)
{
	array_each(word, sample->words) {
		uint64_t count;

		if (word->block != block)
			continue;
		if (word->index >= contents.size / word_size)
			return error_set(error, "the driver's sample has no word %u, for %s",
					 word->index, word->name);
		count = load_unsigned(contents.data + word->index * word_size, word_size);
		if (count == UINT32_MAX)
			return error_set(error, "a GPU counter reached its maximum before it was "
						"read, so its count is unknown");
		sample->sums[word - sample->words] += count << word->shift;
	}
	return 0;
}

static int add_raw_block(struct mali_sample *sample, enum mali_block block, struct text dump,
			 size_t place, struct error *error)
{
	struct text contents = text_after(dump, place * MALI_RAW_BLOCK_SIZE);

	return mali_sample_add(sample, block, text_head(contents, MALI_RAW_BLOCK_SIZE),
			       sizeof(uint32_t), error);
}

int mali_sample_add_raw(struct mali_sample *sample, struct text dump, unsigned slices,
			uint64_t core_mask, struct error *error)
{
	size_t place = 0;

	for (; place < MALI_MEMORY + slices; place++)
		if (add_raw_block(sample, MIN(place, MALI_MEMORY), dump, place, error) < 0)
			return -1;
	for (; core_mask; core_mask >>= 1, place++)
		if (core_mask & 1 && add_raw_block(sample, MALI_CORE, dump, place, error) < 0)
			return -1;
	return 0;
}

void mali_sample_mask(const struct mali_sample *sample, enum mali_block block,
		      unsigned words_per_bit, uint64_t mask[2])
{
	mask[0] = 1;
	mask[1] = 0;
	array_each(word, sample->words) {
		unsigned bit = word->index / words_per_bit;

		if (word->block == block)
			mask[bit / 64] |= UINT64_C(1) << bit % 64;
	}
}
