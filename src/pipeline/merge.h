/*
 * Reads several inputs as one run of packets. Those on one timebase are merged by time; unlinked
 * ones follow each other.
 */
#pragma once

#include "source/source.h"

struct merge;

struct merge *merge_new(const struct context *context);
/* Streams stay valid until this; the inputs stay the caller's. */
void merge_free(struct merge *merge);
int merge_add(struct merge *merge, struct input *input, const struct source *source,
	      struct error *error);
/* Returns 1 with a packet and the number of its input, 0 at the end, or -1. */
int merge_next(struct merge *merge, struct packet *packet, size_t *input, struct error *error);
