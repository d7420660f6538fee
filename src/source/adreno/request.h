/* The GPU's share of a selection, resolved down to the countables that each request needs. */
#pragma once

#include "source/adreno/items.h"
#include "source/counting/layout.h"
#include "source/selection.h"

struct gpu_request {
	const struct item *item;
	const struct expression *expression; /* NULL for a plain countable */
	struct counts_input *inputs;	     /* stb_ds array; these index `countables` */
	unsigned braces;		     /* those of one pair share a number; 0 outside any */
	bool named;			     /* by its whole name, so it cannot be left out */
};

/* Start from { gpu, catalog }. Both lists are stb_ds arrays, with no repeats. */
struct gpu_requests {
	struct gpu *gpu;
	struct catalog *catalog;
	struct gpu_request *list;
	struct countable *countables;
	struct arena arena;
};

/* Claims the terms that find something available. */
int gpu_requests_select(struct gpu_requests *requests, struct selection *selection,
			struct error *error);
void gpu_requests_free(struct gpu_requests *requests);
