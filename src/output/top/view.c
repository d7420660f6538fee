#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"
#include "output/top/view.h"

enum { ANY_HEIGHT = 100000, KEY_WIDTH = 12, MIN_HEIGHT_FOR_ALERTS = 6 };

const char *const top_sort_names[SORT_COUNT] = { "usual", "load", "name", "memory" };

static void draw_title(struct screen *screen, const struct dashboard *dashboard,
		       const struct top_view *view)
{
	int64_t tenths = (dashboard->time_ns + 50 * NS_PER_MS) / (100 * NS_PER_MS);
	const char *state = empty_if_null(view->state);
	char clock[96];

	snprintf(clock, sizeof(clock), "every %s  %" PRId64 ":%02d:%02d.%d",
		 format_duration(view->period_ns).text, tenths / 36000, (int)(tenths / 600 % 60),
		 (int)(tenths / 10 % 60), (int)(tenths % 10));
	screen_put(screen, INK_HEADING, "socscope");
	screen_skip(screen, 2);
	screen_cell(
		screen, INK_BOLD,
		-MAX(screen->width - screen->column - (int)(strlen(clock) + strlen(state)) - 3, 8),
		view->title);
	screen_put(screen, INK_WARM, state);
	screen_skip(screen, 2);
	screen_put(screen, INK_PLAIN, clock);
	screen_end_line(screen);
}

static void put_lost(struct screen *screen, const struct remark *loss)
{
	if (loss->count)
		screen_printf(screen, INK_HOT, "%s lost:", format_count(loss->count).text);
	else
		screen_put(screen, INK_HOT, "Data lost:");
}

static void draw_remarks(struct screen *screen, const char *title, const struct remark *remarks,
			 bool losses)
{
	if (!arrlen(remarks))
		return;
	screen_end_line(screen);
	screen_put(screen, INK_HEADING, title);
	screen_end_line(screen);
	array_each(remark, remarks) {
		char *text = xasprintf("%s%s%s%s", remark->subject, *remark->subject ? ": " : "",
				       remark->text, empty_if_null(remark->more));

		if (losses)
			put_lost(screen, remark);
		else
			screen_put(screen, INK_DIM, "*");
		screen_paragraph(screen, INK_PLAIN, 2, text);
		free(text);
	}
}

static void draw_reasons(struct screen *screen, const struct dashboard *dashboard)
{
	draw_remarks(screen, "UNKNOWN", dashboard->unknown, false);
	draw_remarks(screen, "LOSSES SINCE THE START", dashboard->losses, true);
	draw_remarks(screen, "LATEST FINDINGS", dashboard->findings, false);
	draw_remarks(screen, "NOTES", dashboard->notes, false);
}

static void draw_help(struct screen *screen)
{
	static const char *const lines[][2] = {
		{ "KEYS" },
		{ "h ?", "this help; Esc goes back" },
		{ "w", "why figures are unknown; also losses, findings and notes" },
		{ "p Space", "pause, and go on" },
		{ "s", "sort: usual, by load, by name, or processes by memory" },
		{ "+ -", "a longer or a shorter period" },
		{ "c", "a line for each core" },
		{ "Up Down", "scroll through the rows that do not fit; also PgUp, PgDn, j, k" },
		{ "a", "ASCII or block characters" },
		{ "q", "quit" },
		{ "FIGURES" },
		{ "-", "unknown, which is never shown as 0" },
		{ "~ >", "an estimate; a lower bound, as reads or writes are unknown" },
		{ "LOAD", "the mean over the period, and over the engine's cores" },
		{ "CLOCK", "the mean over the period, of the fastest core" },
		{ "TASKS", "how many a second, and their mean run time" },
		{ "DROPPED/LATE", "frames, since the start" },
		{ "RUNNABLE", "the share of the period for which a thread waited for a CPU" },
		{ "HISTORY", "a column for each period, the latest on the right" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		if (!lines[i][1])
			screen_end_line(screen);
		screen_cell(screen, lines[i][1] ? INK_BOLD : INK_HEADING, -KEY_WIDTH, lines[i][0]);
		screen_paragraph(screen, INK_PLAIN, KEY_WIDTH + 1, lines[i][1] ? lines[i][1] : "");
	}
}

/* Says whether all of it is shown. */
static bool draw_overview(struct screen *screen, const struct dashboard *dashboard,
			  struct panel_view view, int height)
{
	int before = screen->lines;
	bool whole = top_draw_panels(screen, dashboard, view, height);

	if (screen->lines == before) {
		screen_end_line(screen);
		screen_paragraph(screen, INK_DIM, 0,
				 dashboard->periods
					 ? "No figures in this period. 'socscope doctor' "
					   "says what a board can measure."
					 : "Waiting for the first figures...");
	}
	return whole;
}

static void end_alert(struct screen *screen, const char *text, bool wrapped)
{
	if (wrapped) {
		screen_paragraph(screen, INK_PLAIN, 2, text);
		return;
	}
	screen_skip(screen, 1);
	screen_cell(screen, INK_PLAIN, -MAX(screen->width - screen->column, 1), text);
	screen_end_line(screen);
}

static void draw_finding(struct screen *screen, const struct remark *finding, bool wrapped)
{
	screen_printf(screen, INK_WARM, "At %s:", finding->subject);
	end_alert(screen, finding->text, wrapped);
}

/* The latest cause, finding and loss. A cause ends its sentence, so that is the last to be cut. */
static void draw_alerts(struct screen *screen, const struct dashboard *dashboard, bool wrapped,
			int height)
{
	const char *cause = dashboard->cause.text;

	if (cause)
		draw_finding(screen, &dashboard->cause,
			     wrapped || (int)strlen(cause) < screen->width * (height / 6));
	if (arrlen(dashboard->findings) && !same_string(arrlast(dashboard->findings).text, cause))
		draw_finding(screen, &arrlast(dashboard->findings), wrapped);
	if (arrlen(dashboard->losses)) {
		put_lost(screen, &arrlast(dashboard->losses));
		end_alert(screen, arrlast(dashboard->losses).text, wrapped);
	}
}

/* Alerts are cut to a line each before any row is left out. Says whether every row is shown. */
static bool fit_overview(struct screen *body, struct screen *alerts,
			 const struct dashboard *dashboard, const struct top_view *view, int height)
{
	bool uncut = view->scroll || view->panels.cores;

	for (bool wrapped = !uncut;; wrapped = false) {
		int room;
		bool whole;

		body->text.size = alerts->text.size = 0;
		body->lines = alerts->lines = 0;
		if (height > MIN_HEIGHT_FOR_ALERTS)
			draw_alerts(alerts, dashboard, wrapped, height);
		room = uncut ? ANY_HEIGHT : height - alerts->lines;
		whole = draw_overview(body, dashboard, view->panels, MAX(room, 0));
		if (!wrapped || !alerts->lines || (whole && body->lines <= room))
			return whole;
	}
}

static void put_hint(struct screen *screen, const char *key, enum ink ink, const char *meaning)
{
	screen_put(screen, INK_HEADING, key);
	screen_skip(screen, 1);
	screen_put(screen, ink, meaning);
	screen_skip(screen, 2);
}

static void draw_hints(struct screen *screen, const struct dashboard *dashboard,
		       const struct top_view *view, bool more)
{
	uint64_t unknown = 0;
	char text[64];

	array_each(remark, dashboard->unknown)
		unknown += remark->count;
	put_hint(screen, "q", INK_DIM, "quit");
	if (view->page == PAGE_OVERVIEW) {
		put_hint(screen, "h", INK_DIM, "help");
		put_hint(screen, "p", INK_DIM, "pause");
		snprintf(text, sizeof(text), view->panels.sort ? "by %s" : "sort",
			 top_sort_names[view->panels.sort]);
		put_hint(screen, "s", INK_DIM, text);
		put_hint(screen, "+-", INK_DIM, "period");
		snprintf(text, sizeof(text), unknown ? "why %" PRIu64 " unknown" : "why", unknown);
		put_hint(screen, "w", unknown ? INK_WARM : INK_DIM, text);
	} else {
		put_hint(screen, "Esc", INK_DIM, "back");
	}
	if (more)
		put_hint(screen, screen->ascii ? "j" : "↓", INK_DIM, "more");
	screen_end_line(screen);
}

/* Copies `count` lines from line `first` on, with empty ones past the end. */
static void copy_lines(struct screen *screen, const struct screen *from, int first, int count)
{
	struct text rest = buffer_text(&from->text), line;

	for (int i = 0; i < first + count; i++) {
		if (text_take_line(&rest, &line) && i >= first)
			buffer_put_text(&screen->text, line);
		if (i >= first)
			screen_end_line(screen);
	}
}

void top_draw_page(struct screen *screen, const struct dashboard *dashboard, struct top_view *view,
		   int height)
{
	struct screen body = { screen->width, screen->ascii, screen->colour }, alerts = body;
	bool whole = true;
	int room, first;

	if (view->page == PAGE_OVERVIEW)
		whole = fit_overview(&body, &alerts, dashboard, view, height - 2);
	else if (view->page == PAGE_HELP)
		draw_help(&body);
	else
		draw_reasons(&body, dashboard);
	if (!body.lines)
		screen_paragraph(&body, INK_DIM, 0, "Nothing is unknown, and nothing was lost.");
	room = MAX(height - 2 - alerts.lines, 0);
	first = view->scroll = MAX(0, MIN(view->scroll, body.lines - room));
	draw_title(screen, dashboard, view);
	copy_lines(screen, &body, first, room);
	copy_lines(screen, &alerts, 0, alerts.lines);
	if (height > 1)
		draw_hints(screen, dashboard, view, !whole || first + room < body.lines);
	buffer_free(&body.text);
	buffer_free(&alerts.text);
}

void top_draw_snapshot(struct screen *screen, const struct dashboard *dashboard,
		       const struct top_view *view)
{
	draw_title(screen, dashboard, view);
	draw_overview(screen, dashboard, view->panels, ANY_HEIGHT);
	draw_reasons(screen, dashboard);
}
