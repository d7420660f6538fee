/* The panels of top's overview: each a heading and a line for each row, or a few wrapped lines. */
#pragma once

#include "output/top/order.h"
#include "output/top/screen.h"

struct panel_view {
	enum top_sort sort;
	bool cores; /* each core has a line, for which the height must leave room */
};

/*
 * Draws as many of the panels as fit in `height` lines, each cut down to its busiest rows, and says
 * whether all did.
 */
bool top_draw_panels(struct screen *screen, const struct dashboard *dashboard,
		     struct panel_view view, int height);
