#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/units.h"
#include "output/encode/writer.h"
#include "output/top/panels.h"

enum {
	VALUE_WIDTH = 10,
	CLOCK_WIDTH = 9,
	DETAIL_WIDTH = 12,
	TAG_WIDTH = 8,
	MAX_CORES_AS_NUMBERS = 3,
	WARM_C = 70,
	HOT_C = 85,
};

/* The columns that the panels share, so that their bars and histories line up. */
struct layout {
	struct screen *screen;
	struct panel_view view;
	int name_width;
	int bar_width;
	double traffic_scale; /* what a full bar stands for, where no peak is known */
};

static struct formatted value_text(const struct row *row)
{
	struct formatted formatted;

	snprintf(formatted.text, sizeof(formatted.text), "%s%s",
		 isnan(row->value) ? ""
		 : row->partial	   ? ">"
		 : row->estimated  ? "~"
				   : "",
		 format_quantity(row->value, row->unit).text);
	return formatted;
}

static enum ink load_ink(double share)
{
	return share >= 0.9 ? INK_HOT : share >= 0.7 ? INK_WARM : INK_CALM;
}

/* Fills the rest of the line. A load's colour tells its level; other histories have one colour. */
static void end_with_history(struct screen *screen, const struct row *row, double scale)
{
	const struct trend *history = row->history;
	size_t room = MAX(screen->width - screen->column, 0);
	bool is_load = same_string(row->unit, "%");

	scale = fmax(scale, is_load ? 100 : highest_of_last(history, room));
	for (size_t i = history->count - MIN(room, history->count); i < history->count; i++) {
		double share = history->values[i] / (scale > 0 ? scale : 1);

		screen_spark(screen, is_load ? load_ink(share) : INK_ACCENT, share);
	}
	screen_end_line(screen);
}

static void begin_row(const struct layout *layout, const struct row *row, enum ink ink,
		      double share)
{
	screen_cell(layout->screen, INK_PLAIN, -layout->name_width, row->name);
	screen_bar(layout->screen, ink, layout->bar_width, share);
	screen_cell(layout->screen, row->value > 0 ? INK_BOLD : INK_DIM, VALUE_WIDTH,
		    value_text(row).text);
}

static void draw_cores(struct screen *screen, const struct row *cores)
{
	int end = screen->column + DETAIL_WIDTH + 1;

	if (arrlen(cores) <= MAX_CORES_AS_NUMBERS) {
		screen_skip(screen, DETAIL_WIDTH + 1 - 4 * (int)arrlen(cores));
		array_each(core, cores)
			screen_cell(screen, core->value > 0 ? INK_PLAIN : INK_DIM, 3,
				    format_quantity(round(core->value), NULL).text);
	} else if (arrlen(cores) <= DETAIL_WIDTH) {
		screen_skip(screen, DETAIL_WIDTH - (int)arrlen(cores));
		array_each(core, cores)
			screen_spark(screen, load_ink(core->value / 100), core->value / 100);
	} else {
		screen_cell(screen, INK_DIM, DETAIL_WIDTH,
			    format_quantity(arrlen(cores), "cores").text);
	}
	screen_skip(screen, end - screen->column);
}

static void draw_engine(const struct layout *layout, const struct row *row)
{
	struct screen *screen = layout->screen;
	char tasks[64] = "";

	begin_row(layout, row, load_ink(row->value / 100), row->value / 100);
	screen_cell(screen, INK_PLAIN, CLOCK_WIDTH,
		    row->has_clock ? format_quantity(row->clock_hz, "Hz").text : "");
	if (isfinite(row->task_rate))
		snprintf(tasks, sizeof(tasks), "%.0f/s", row->task_rate);
	if (row->task_rate > 0 && row->task_rate < 99.5 && row->task_run_ns > 0)
		snprintf(tasks, sizeof(tasks), "%.0f/s %7s", row->task_rate,
			 format_duration(row->task_run_ns).text);
	if (row->cores && !*tasks)
		draw_cores(screen, row->cores);
	else
		screen_cell(screen, INK_PLAIN, DETAIL_WIDTH, tasks);
	end_with_history(screen, row, 0);
}

static void draw_traffic(const struct layout *layout, const struct row *row)
{
	double scale = row->peak ? row->peak : layout->traffic_scale;
	bool split = !isnan(row->read) || !isnan(row->written);

	begin_row(layout, row, INK_ACCENT, row->value / scale);
	screen_cell(layout->screen, INK_PLAIN, CLOCK_WIDTH,
		    split ? format_quantity(row->read, row->unit).text : "");
	screen_cell(layout->screen, INK_PLAIN, DETAIL_WIDTH,
		    split ? format_quantity(row->written, row->unit).text : "");
	end_with_history(layout->screen, row, 0);
}

static void draw_stream(const struct layout *layout, const struct row *row)
{
	char faults[64];

	snprintf(faults, sizeof(faults), "%" PRIu64 "%s/%" PRIu64, row->dropped,
		 row->uncounted ? "+?" : "", row->late);
	begin_row(layout, row, INK_ACCENT, row->peak ? row->value / row->peak : NAN);
	screen_cell(layout->screen, INK_PLAIN, CLOCK_WIDTH, format_duration(row->latency_ns).text);
	screen_cell(layout->screen,
		    row->dropped || row->uncounted ? INK_HOT
		    : row->late			   ? INK_WARM
						   : INK_DIM,
		    DETAIL_WIDTH, faults);
	end_with_history(layout->screen, row, row->peak);
}

static void draw_thread(const struct layout *layout, const struct row *row)
{
	char pid[32] = "-";

	if (row->pid != PID_UNKNOWN)
		snprintf(pid, sizeof(pid), "%" PRId64, row->pid);
	begin_row(layout, row, load_ink(row->value / 100), row->value / 100);
	screen_cell(layout->screen, INK_PLAIN, CLOCK_WIDTH,
		    format_quantity(row->runnable_percent, "%").text);
	screen_cell(layout->screen, INK_PLAIN, DETAIL_WIDTH, pid);
	end_with_history(layout->screen, row, 0);
}

static void draw_span(const struct layout *layout, const struct row *row)
{
	begin_row(layout, row, INK_ACCENT, row->value / 100);
	screen_cell(layout->screen, INK_PLAIN, CLOCK_WIDTH, format_duration(row->mean_ns).text);
	screen_cell(layout->screen, INK_PLAIN, DETAIL_WIDTH, format_duration(row->max_ns).text);
	end_with_history(layout->screen, row, 0);
}

static void draw_process(const struct layout *layout, const struct row *row)
{
	char name[256];
	struct row named = *row;

	snprintf(name, sizeof(name), "%" PRId64 " %s", row->pid, row->name);
	named.name = name;
	begin_row(layout, &named, load_ink(row->value / 100), row->value / 100);
	screen_cell(layout->screen, INK_PLAIN, CLOCK_WIDTH,
		    isnan(row->memory) ? "" : format_quantity(row->memory, "bytes").text);
	screen_cell(layout->screen, INK_PLAIN, DETAIL_WIDTH, row->engine);
	end_with_history(layout->screen, row, 0);
}

static void draw_other(const struct layout *layout, const struct row *row)
{
	struct screen *screen = layout->screen;

	screen_cell(screen, INK_PLAIN, -(layout->name_width + layout->bar_width + VALUE_WIDTH + 2),
		    row->name);
	screen_cell(screen, row->value ? INK_BOLD : INK_DIM, CLOCK_WIDTH + 1 + DETAIL_WIDTH,
		    value_text(row).text);
	end_with_history(screen, row, row->peak);
}

/* A panel without `draw` is a line of names and values, wrapped. */
static const struct panel_kind {
	const char *title;
	const char *columns[3];
	void (*draw)(const struct layout *layout, const struct row *row);
} kinds[PANEL_COUNT] = {
	[PANEL_ENGINES] = { "ENGINE", { "LOAD", "CLOCK", "CORES, TASKS" }, draw_engine },
	[PANEL_TRAFFIC] = { "DDR MASTER", { "TRAFFIC", "READ", "WRITTEN" }, draw_traffic },
	[PANEL_STREAMS] = { "STREAM", { "RATE", "MAX WAIT", "DROPPED/LATE" }, draw_stream },
	[PANEL_HEAT] = { "HEAT" },
	[PANEL_THROTTLE] = { "THROTTLE" },
	[PANEL_POWER] = { "POWER" },
	[PANEL_MEMORY] = { "MEMORY" },
	[PANEL_THREADS] = { "THREAD", { "RUNNING", "RUNNABLE", "PID" }, draw_thread },
	[PANEL_SPANS] = { "SPAN", { "TIME", "MEAN", "MAX" }, draw_span },
	[PANEL_PROCESSES] = { "PROCESS", { "LOAD", "MEMORY", "ENGINE" }, draw_process },
	[PANEL_OTHERS] = { "COUNTER", { "", "", "VALUE" }, draw_other },
};

static void draw_heading(const struct layout *layout, const struct panel_kind *kind, size_t hidden,
			 size_t unknown)
{
	struct screen *screen = layout->screen;
	char more[32] = "";

	if (hidden)
		snprintf(more, sizeof(more), "%zu more", hidden + unknown);
	else if (unknown)
		snprintf(more, sizeof(more), "%zu unknown", unknown);
	screen_cell(screen, INK_HEADING, -layout->name_width, kind->title);
	screen_cell(screen, INK_DIM, -layout->bar_width, more);
	screen_cell(screen, INK_ACCENT, VALUE_WIDTH, kind->columns[0]);
	screen_cell(screen, INK_ACCENT, CLOCK_WIDTH, kind->columns[1]);
	screen_cell(screen, INK_ACCENT, DETAIL_WIDTH, kind->columns[2]);
	if (screen->column + (int)strlen("HISTORY") <= screen->width)
		screen_put(screen, INK_ACCENT, "HISTORY");
	screen_end_line(screen);
}

static void draw_list(const struct layout *layout, const struct row *rows, enum panel panel,
		      int height)
{
	size_t listed = count_listed(rows, panel);
	struct ranked *chosen = choose_rows(rows, height - 1, panel, layout->view.sort);
	/* Queues get the lines that no engine needs. */
	ptrdiff_t spare = height - 1 - arrlen(chosen);

	draw_heading(layout, &kinds[panel], listed - arrlenu(chosen), arrlenu(rows) - listed);
	array_each(entry, chosen) {
		kinds[panel].draw(layout, entry->row);
		if (arrlen(entry->row->queues) <= spare) {
			spare -= arrlen(entry->row->queues);
			array_each(queue, entry->row->queues)
				kinds[panel].draw(layout, queue);
		}
		array_each(core, entry->row->cores)
			if (layout->view.cores)
				kinds[panel].draw(layout, core);
	}
	arrfree(chosen);
}

static enum ink tag_ink(const struct row *row, enum panel panel)
{
	if (panel == PANEL_HEAT && row->value >= WARM_C)
		return row->value >= HOT_C ? INK_HOT : INK_WARM;
	if (panel == PANEL_THROTTLE && row->value > 0)
		return INK_HOT;
	return isnan(row->value) ? INK_DIM : INK_BOLD;
}

/* Says whether all the rows found room. */
static bool put_tags(struct screen *screen, const struct ranked *chosen, enum panel panel,
		     size_t hidden, int height)
{
	int last = screen->lines + height - 1;

	screen_cell(screen, INK_HEADING, -TAG_WIDTH, kinds[panel].title);
	array_each(entry, chosen) {
		const struct row *row = entry->row;
		char value[160];
		int width, reserved;

		snprintf(value, sizeof(value), "%s", value_text(row).text);
		if (row->peak && !isnan(row->value) && panel != PANEL_HEAT)
			snprintf(value, sizeof(value), "%s of %s", value_text(row).text,
				 format_quantity(row->peak, row->unit).text);
		width = visible_width(text_of(row->name)) + 1 + strlen(value);
		reserved = hidden && screen->lines == last ? strlen("  99 more") : 0;
		if (screen->column > TAG_WIDTH + 1 &&
		    screen->column + width + reserved > screen->width) {
			if (screen->lines == last)
				return false;
			screen_end_line(screen);
			screen_skip(screen, TAG_WIDTH + 1);
		}
		screen_put(screen, INK_PLAIN, row->name);
		screen_skip(screen, 1);
		screen_put(screen, tag_ink(row, panel), value);
		screen_skip(screen, 2);
	}
	if (hidden)
		screen_printf(screen, INK_DIM, "%zu more", hidden);
	screen_end_line(screen);
	return true;
}

static void draw_tags(const struct layout *layout, const struct row *rows, enum panel panel,
		      int height)
{
	struct screen *screen = layout->screen;
	size_t count = MIN(arrlenu(rows), (size_t)height * screen->width / 4 + 1);

	for (bool fitted = false; !fitted; count--) {
		struct ranked *chosen = choose_rows(rows, count, panel, layout->view.sort);
		struct screen before = *screen;

		fitted = put_tags(screen, chosen, panel, arrlenu(rows) - count, height);
		if (!fitted) {
			screen->text.size = before.text.size;
			before.text = screen->text;
			*screen = before;
		}
		arrfree(chosen);
	}
}

static int lines_wanted(const struct layout *layout, const struct row *rows, enum panel panel)
{
	struct screen trial = { layout->screen->width };
	struct layout on_trial = { &trial, layout->view };
	int lines = 1 + count_listed(rows, panel);

	if (!arrlen(rows))
		return 0;
	if (kinds[panel].draw) {
		array_each(row, rows)
			lines +=
				arrlen(row->queues) + (layout->view.cores ? arrlen(row->cores) : 0);
		return lines;
	}
	draw_tags(&on_trial, rows, panel, lines);
	buffer_free(&trial.text);
	return trial.lines;
}

/*
 * Shares the lines among the panels in rounds. Engines get several in each round, and the other
 * counters get one only in some rounds. Returns how many lines are left.
 */
static int deal_lines(const int *wanted, int *given, int height)
{
	for (int round = 0, lacking = 1; lacking && height > 0; round++) {
		lacking = 0;
		for (size_t panel = 0; panel < PANEL_COUNT; panel++) {
			int share = panel == PANEL_ENGINES ? 3 : 1;

			if (kinds[panel].draw && !given[panel])
				share = MAX(share, 2);
			if (panel == PANEL_OTHERS && round % 3 != 2)
				share = 0;
			share = MIN(MIN(share, wanted[panel] - given[panel]), height);
			given[panel] += share;
			height -= share;
			lacking += wanted[panel] - given[panel];
		}
	}
	return height;
}

static int name_width(const struct row *row)
{
	size_t width = visible_width(text_of(row->name));

	array_each(queue, row->queues)
		width = MAX(width, visible_width(text_of(queue->name)));
	return width;
}

static struct layout lay_out(struct screen *screen, const struct dashboard *dashboard,
			     struct panel_view view)
{
	struct layout layout = { screen, view, strlen(kinds[PANEL_TRAFFIC].title) };
	int free = screen->width - (VALUE_WIDTH + CLOCK_WIDTH + DETAIL_WIDTH + 5);

	for (size_t panel = 0; panel < PANEL_OTHERS; panel++) {
		int pid_width = panel == PANEL_PROCESSES ? strlen("1234567 ") : 0;

		array_each(row, dashboard->rows[panel])
			if (kinds[panel].draw && is_listed(row, panel))
				layout.name_width =
					MAX(layout.name_width, pid_width + name_width(row));
	}
	layout.name_width = MIN(layout.name_width, MAX(free / 2 - 2, 10));
	layout.bar_width = MAX(0, MIN((free - layout.name_width) / 2, 40));
	layout.traffic_scale = 1;
	array_each(row, dashboard->rows[PANEL_TRAFFIC])
		layout.traffic_scale =
			fmax(layout.traffic_scale, highest_of_last(row->history, HISTORY_LENGTH));
	return layout;
}

bool top_draw_panels(struct screen *screen, const struct dashboard *dashboard,
		     struct panel_view view, int height)
{
	struct layout layout = lay_out(screen, dashboard, view);
	int wanted[PANEL_COUNT], given[PANEL_COUNT] = { 0 }, spare, shown = 0;
	bool whole = true, after_tags = false;

	for (size_t panel = 0; panel < PANEL_COUNT; panel++) {
		wanted[panel] = lines_wanted(&layout, dashboard->rows[panel], panel);
		shown += wanted[panel] > 0;
	}
	spare = deal_lines(wanted, given, height);
	for (size_t panel = 0; panel < PANEL_COUNT; panel++) {
		bool tags = !kinds[panel].draw;

		whole &= given[panel] == wanted[panel];
		if (!given[panel])
			continue;
		if (spare >= shown && !(tags && after_tags))
			screen_end_line(screen);
		(tags ? draw_tags : draw_list)(&layout, dashboard->rows[panel], panel,
					       given[panel]);
		after_tags = tags;
	}
	return whole;
}
