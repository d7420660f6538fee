/*
 * The packets of a stream of counts, and their decoder. A packet is a run of readings taken at its
 * time, at most one for each group. Groups that never rotate and feed one formula must be read in
 * one packet. A rotating group gets a baseline as each turn begins, and one reading as it ends.
 */
#pragma once

#include "source/counting/layout.h"
#include "source/source.h"

enum { READING_BASELINE = 1 << 0 };

/* All values are running totals, from any start. */
struct counts_reading {
	uint16_t group;
	/* A baseline says nothing of the time before it, as after a reset or new selects. */
	uint16_t flags;
	uint64_t enabled_ns; /* for which the group was meant to count */
	uint64_t running_ns; /* for which it did; less if the kernel lent its counters to others */
	const uint64_t *counts;
};

/* `count` is the group's number of counters. */
void counts_put_reading(struct buffer *packet, const struct counts_reading *reading, size_t count);

/*
 * A packet of its own, which says why nothing is known of the time since the packet before, as
 * when a device sleeps. No estimate reaches across it, and each group starts anew after it.
 */
void counts_put_gap(struct buffer *packet, const char *reason);

/* Serves as a source's `decode`. */
struct decoder *counts_decode(const struct context *context, const struct stream *stream,
			      const struct outlet *outlet, struct error *error);
