/*
 * Tells frames that are cut short from those of a compressed format, whose size always varies.
 * Start from { 0 }.
 */
#pragma once

#include "base/util.h"

#define SIZE_UNKNOWN UINT32_MAX

enum { SIZES_HISTORY = 64, SIZES_MAX_WAITING = 16 };

struct frame_sizes {
	uint32_t sizes[SIZES_HISTORY];
	uint64_t count;
	uint32_t repeats;  /* of the latest size */
	uint32_t raw_size; /* that of a whole picture, once the format is known to be raw; or 0 */
};

enum size_verdict { SIZE_WHOLE, SIZE_SHORT, SIZE_UNDECIDED };

void frame_sizes_add(struct frame_sizes *sizes, uint32_t size);
/* Judges the frame that has `later` ones after it. One that is `due` is always decided. */
enum size_verdict frame_sizes_judge(const struct frame_sizes *sizes, size_t later, bool due);
