/* The latest live packets, within a length of time and a size, for flight recording. */
#pragma once

#include "base/buffer.h"
#include "timeline/packet.h"

/* Start from { span_ns, size_limit }. */
struct history {
	int64_t span_ns;
	size_t size_limit;

	/* The oldest segment goes first. They begin with a clock snapshot where they can. */
	struct history_segment *oldest;
	struct history_segment *newest;
	size_t size;
	struct buffer notes; /* which hold for the whole run, so they stay */
	const struct stream *clocks;
	int64_t latest_ns;
	int64_t crowded_out_ns; /* the latest time that was dropped for lack of room; 0 if none */
};

void history_free(struct history *history);
/* The first packet's stream is taken to be the clocks'. */
void history_put(struct history *history, const struct packet *packet);
/* Hands over the packets from about `from_ns` on, and keeps them. Returns the time of the first. */
int64_t history_replay(struct history *history, int64_t from_ns, struct packet_sink *sink);
