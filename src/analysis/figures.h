/* A report as a flat list of named figures, for budgets and comparisons. */
#pragma once

#include "analysis/report.h"
#include "base/error.h"

struct named_figure {
	const char *name;    /* "video0.latency_ns.p95": letters, digits and "_.:" only */
	const char *subject; /* "video0", as the report calls it; NULL for the whole report */
	const char *kind;    /* of the subject: stream, engine, thread, counter or report */
	const char *what;    /* "latency_ns.p95" */
	const char *unit;
	double value; /* NAN if unknown */
	double ci95;  /* NAN if there is no error bar */
	/* Says something whatever the length of the capture. One side's saying so is enough. */
	bool comparable;
};

/* An stb_ds array for the caller to free. Its strings last as long as the report. */
struct named_figure *figures_of(struct report *report);
/* Ignores case, and takes any character that a name cannot have for '_'. NULL if there is none. */
const struct named_figure *figure_named(const struct named_figure *figures, const char *name);
/* Sets the error, which suggests the nearest name, and returns -1. */
int figure_unknown(const struct named_figure *figures, const char *name, struct error *error);
/* Whether a figure of that name may depend on threads, stacks or causes. */
bool figure_may_need_threads(const char *name);
