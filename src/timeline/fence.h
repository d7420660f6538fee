/* What work on an engine signals, and what threads and other work wait for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * A point on a 32-bit counter that only rises, and wraps: a syncpoint, a dma-fence context. The low
 * half of `context` is its number; the high half keeps the kinds apart, and is 0 for syncpoints.
 */
struct fence {
	uint64_t context;
	uint32_t value;
};

static inline struct fence dma_fence(uint64_t context, uint64_t seqno)
{
	return (struct fence){ UINT64_C(0x444d41) << 32 | (uint32_t)context, seqno };
}

static inline bool same_fence(struct fence a, struct fence b)
{
	return a.context == b.context && a.value == b.value;
}
