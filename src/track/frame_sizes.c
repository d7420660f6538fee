#include "track/frame_sizes.h"

enum { MIN_FULL_FRAMES = 4, MAX_LAST_SHORT = 2 };
/* Lines are padded, so a raw picture has a round size. A compressed one seldom has. */
enum { RAW_REPEATS = 32, RAW_MULTIPLE = 256 };

static uint32_t size_at(const struct frame_sizes *sizes, size_t age)
{
	return sizes->sizes[(sizes->count - 1 - age) % SIZES_HISTORY];
}

void frame_sizes_add(struct frame_sizes *sizes, uint32_t size)
{
	if (size == SIZE_UNKNOWN) {
		sizes->sizes[sizes->count++ % SIZES_HISTORY] = size;
		return;
	}
	sizes->repeats = sizes->count && size == size_at(sizes, 0) ? sizes->repeats + 1 : 1;
	sizes->sizes[sizes->count++ % SIZES_HISTORY] = size;
	if (sizes->repeats == RAW_REPEATS)
		sizes->raw_size = size % RAW_MULTIPLE ? 0 : size;
	else if (size > sizes->raw_size)
		sizes->raw_size = 0;
}

/* The size that most frames have and none exceeds, or 0. */
static uint32_t full_size(const struct frame_sizes *sizes)
{
	size_t known = MIN(sizes->count, SIZES_HISTORY), full = 0;
	uint32_t largest = 0;

	for (size_t age = 0; age < known; age++)
		if (size_at(sizes, age) != SIZE_UNKNOWN)
			largest = MAX(largest, size_at(sizes, age));
	for (size_t age = 0; age < known; age++)
		full += size_at(sizes, age) == largest;
	return full >= MIN_FULL_FRAMES && 2 * full >= known ? largest : 0;
}

enum size_verdict frame_sizes_judge(const struct frame_sizes *sizes, size_t later, bool due)
{
	uint32_t full = full_size(sizes);

	if (size_at(sizes, later) == SIZE_UNKNOWN)
		return SIZE_WHOLE;
	if (sizes->count < 2 * MIN_FULL_FRAMES && !due)
		return SIZE_UNDECIDED;
	if (size_at(sizes, later) < sizes->raw_size)
		return SIZE_SHORT;
	if (size_at(sizes, later) >= full)
		return SIZE_WHOLE;
	/* A still picture compresses to one size too, but that does not come back. */
	for (size_t age = 0; age < later; age++)
		if (size_at(sizes, age) == full)
			return SIZE_SHORT;
	if (!due && later < SIZES_MAX_WAITING)
		return SIZE_UNDECIDED;
	return later < MAX_LAST_SHORT && size_at(sizes, later + MAX_LAST_SHORT) == full
		       ? SIZE_SHORT
		       : SIZE_WHOLE;
}
