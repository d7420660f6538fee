/* What a stream of stacks says of itself in its layout: see encoding.h. */
#pragma once

#include "timeline/outlet.h"
#include "timeline/packet.h"

struct listing {
	bool imported;
	bool has_switches;
	uint64_t period_ns; /* of all samples, unless it was imported */
	struct listed {
		struct sampled_event event;
		uint64_t count;
		bool used;
	} * entries; /* stb_ds array */
};

/* Returns false if the layout is damaged. Free the entries even then. */
bool listing_read(struct listing *listing, const struct stream *stream,
		  const struct outlet *outlet);
