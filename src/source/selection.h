/* What the user asked to measure. Each source claims the terms that it understands. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct selection_term {
	const char *text; /* a name, a glob, or perf's `pmu/a=1,b=2/` */
	bool metric;	  /* from -M, not -e */
	unsigned group;	  /* terms of one pair of braces share a number; 0 outside any */
	bool claimed;
};

/* The rates are prime, so that samples keep step with no frame rate and no tick. */
enum { STACKS_DEFAULT_HZ = 97, STACKS_ASKED_HZ = 997, STACKS_MAX_HZ = 20000 };

/* With neither flag, the default selection takes stacks where there are frames. */
struct stack_request {
	bool asked;
	bool refused;
	unsigned rate_hz; /* or 0 */
	bool claimed;
};

/* Start from { 0 }. With no terms, each source measures all that is cheap. */
struct selection {
	struct selection_term *terms; /* stb_ds array */
	int64_t period_ns;	      /* between samples */
	bool enable;		      /* shared system settings may be changed, and put back */
	struct stack_request stacks;
	/* Applications' markers, even where they must be taken out of the top tracefs buffer. */
	struct {
		bool asked;
		bool claimed;
	} markers;
	/* The id of sched_switch, set by the source that traces it for those after it; or 0. */
	uint64_t switch_tracepoint;
	bool traces_pipelines; /* so there may be frames, whatever devices the board has */
	unsigned group_count;
	struct arena arena;
};

/* Adds a comma list, as given to -e or -M. */
int selection_add(struct selection *selection, const char *list, bool metrics, struct error *error);
void selection_free(struct selection *selection);

static inline bool selection_is_default(const struct selection *selection)
{
	return !arrlen(selection->terms);
}

/* For the kernel's rings: a multiple or a fraction of the period, so that all wake together. */
int64_t selection_ring_period(const struct selection *selection);

/* Claims every term that matches `name`, ignoring case, and says whether there was one. */
bool selection_claim(struct selection *selection, const char *name);
