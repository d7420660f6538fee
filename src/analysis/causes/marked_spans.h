/* The longer spans that programs marked lately, which tell what a late thread was at. */
#pragma once

#include "analysis/causes/lookback.h"

/* Start from { 0 }. */
struct marked_spans {
	struct recent_span *ring;
	uint64_t count;
};

void marked_spans_add(struct marked_spans *spans, const struct event *event);
/* Fills in the chain's `marked`. */
void marked_spans_find(const struct marked_spans *spans, struct chain *chain);
void marked_spans_free(struct marked_spans *spans);
