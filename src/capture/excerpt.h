/*
 * The parts of a long capture that a short period of it needs. They are found from the times in the
 * chunks' heads and message indexes, so a capture needs no summary and may be cut short.
 */
#pragma once

#include "capture/records.h"
#include "timeline/packet.h"

struct excerpt {
	/* On the timeline; INT64_MIN or INT64_MAX where nothing is left out. */
	int64_t from_ns;
	int64_t to_ns;
	int64_t start_ns; /* of the timeline, on the packets' clock */
	/* Each stream joins at its last packet before `from_ns`, whose events may be later. */
	int64_t *joins_ns; /* by channel */
	int64_t head_ns;   /* if not 0, this much of the start is wanted too, gap or not */
	/* The chunks with those packets, the first and the last for their remarks, and definitions.
	 */
	struct byte_range *parts;
};

/* Whether the stream's decoder can begin at any packet. `origin` may be NULL. */
typedef bool stream_test(const struct stream *stream, const struct origin *origin);

/*
 * NULL if little would be saved, or the capture must be read from the front: it is a pipe, packed
 * or damaged, has several timelines, or has a stream that fails the test. Leaves it rewound.
 */
struct excerpt *excerpt_find(struct input *input, int64_t from_ns, int64_t to_ns,
			     stream_test *can_join);
void excerpt_free(struct excerpt *excerpt);

/* Whether a packet of the parts is wanted. */
bool excerpt_has(const struct excerpt *excerpt, uint16_t channel, int64_t time_ns);
