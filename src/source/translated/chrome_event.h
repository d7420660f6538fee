/* Chrome's events, which mean the same in its JSON and inside a Perfetto trace. */
#pragma once

#include "source/translated/translation.h"

struct chrome_event {
	char phase;
	int64_t time_ns;
	int64_t duration_ns; /* or TIME_UNKNOWN */
	uint32_t name;
	uint32_t thread, process; /* tracks */
	uint64_t id;		  /* of an asynchronous one, its category and scope included */
	bool beyond_thread;	  /* an instant that concerns its process, or all */
};

/* Returns false for a phase that is not used. Counters and metadata are the caller's. */
bool chrome_event_put(struct translation *translation, const struct chrome_event *event);
/* What events of a phase are, for tallies. */
const char *chrome_phase_name(char phase);
/* Mixes one more part into an id. */
uint64_t chrome_id_with(uint64_t id, struct text part);
