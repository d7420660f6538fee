/* How to tell from an engine's counters what bounds it, as board files state it. */
#pragma once

#include "catalog/expression.h"

enum { BOUNDS_MAX_METHODS = 64, BOUNDS_MAX_RULES = 256, BOUNDS_MAX_THRESHOLDS = 64 };

struct bound_rule {
	const char *step;  /* of the rules of one step only one is told; NULL if it stands alone */
	const char *bound; /* "fragment"; NULL for what only adds to the picture */
	/* Its names are those of series, and its literals are thresholds. */
	const struct expression *when;
	const char *text; /* in which {NAME} stands for a series' value */
	const char *advice;
};

struct bound_threshold {
	const char *name;
	double value;
};

/* The lists are stb_ds arrays. */
struct bound_method {
	const char *source; /* whose series it reads */
	const char *load;   /* the one of them that says how busy the engine was; or NULL */
	const char *caveat; /* or NULL */
	struct bound_threshold *thresholds;
	struct bound_rule *rules; /* from the top down */
};

/* The load in percent from which an engine counts as busy. */
#define BOUND_THRESHOLD_BUSY "busy"
