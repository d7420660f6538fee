/* Turns a translated stream's kernel events into records, and into hits for the router. */
#pragma once

#include "source/tracepoints/router.h"
#include "source/translated/definitions.h"

/* Start from { router, definitions }. */
struct translated_hits {
	struct router *router;
	struct definitions *definitions;
	struct bound_kind *kinds; /* by number - 1, once it has occurred */
	struct turn *turns;	  /* by CPU */
};

/* For ENTRY_HIT, ENTRY_SWITCH, ENTRY_WAKING and ENTRY_LOST. Returns false if it is damaged. */
bool hits_deliver(struct translated_hits *hits, const struct entry *entry, int64_t time_ns);
/* Nothing is known of who has the CPUs. */
void hits_forget(struct translated_hits *hits);
void hits_tally(const struct translated_hits *hits);
void hits_free(struct translated_hits *hits);
