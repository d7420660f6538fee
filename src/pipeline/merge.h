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

/* Whether a clock is near enough to the kernel log's for a companion to join it. */
bool clock_counts_from_boot(const char *clock);

static inline bool stream_is_companion(const struct stream *stream)
{
	return stream && same_string(stream->timebase, TIMEBASE_OF_COMPANION);
}

/* Whether the stream's timebase also links it to other inputs. */
static inline bool timebase_is_shared(const struct stream *stream)
{
	return stream->timebase && stream->timebase[0] != '#';
}
