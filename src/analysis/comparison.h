/* What changed between two reports. */
#pragma once

#include "analysis/figures.h"

enum verdict {
	VERDICT_SAME,
	VERDICT_WITHIN_ERROR,
	VERDICT_BEYOND_ERROR,
	VERDICT_NO_ERROR_BAR, /* it differs, and nothing says by how much it would by chance */
	VERDICT_ONLY_OLD,
	VERDICT_ONLY_NEW,
};

struct change {
	const struct named_figure *figure; /* either side's, for its names */
	double old;			   /* NAN if it is unknown, or absent */
	double new;
	double ci95; /* on the difference */
	enum verdict verdict;
};

/* An stb_ds array for the caller to free. Figures that neither side knows are left out. */
struct change *compare_figures(const struct named_figure *old, const struct named_figure *new);
