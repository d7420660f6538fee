/* Draws a dashboard as top's pages, or as a snapshot for a pipe. */
#pragma once

#include "output/top/panels.h"

enum top_page { PAGE_OVERVIEW, PAGE_REASONS, PAGE_HELP };

struct top_view {
	const char *title;
	const char *state; /* such as "paused"; or NULL */
	int64_t period_ns;
	struct panel_view panels;
	enum top_page page;
	int scroll; /* in lines; at 0, the overview is cut down to fit */
};

extern const char *const top_sort_names[SORT_COUNT];

/* Exactly `height` lines. Holds view->scroll within the page. */
void top_draw_page(struct screen *screen, const struct dashboard *dashboard, struct top_view *view,
		   int height);
/* Every row and every reason. */
void top_draw_snapshot(struct screen *screen, const struct dashboard *dashboard,
		       const struct top_view *view);
