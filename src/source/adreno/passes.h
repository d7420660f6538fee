/* Fits requests into the slots that are free. Only groups that are short of slots take turns. */
#pragma once

#include "source/adreno/request.h"

struct gpu_pass {
	struct countable *countables; /* stb_ds array: the steady ones, then its own */
	uint16_t group;		      /* of its own, in the layout */
};

/* Start from { 0 }. */
struct gpu_passes {
	struct gpu_pass *list; /* stb_ds array of at least one */
	size_t steady_count;
	size_t most_countables; /* in one pass */
	struct buffer layout;	/* of the stream */
	struct buffer left_out; /* a remark on requests that found no slot, or empty */
	bool unconfirmed;	/* a built-in formula is in use */
};

/* Renumbers the requests' inputs, so the requests cannot be used again. */
int gpu_passes_make(struct gpu_passes *passes, struct gpu_requests *requests, struct error *error);
void gpu_passes_free(struct gpu_passes *passes);
