#include "cli/top_display.h"
#include "analysis/analysis.h"
#include "cli/terminal.h"

static const int64_t periods_ms[] = { TOP_MIN_PERIOD_MS, 200, 500, 1000, 2000, 5000, 10000, 30000 };

static void draw(struct top_display *display)
{
	struct screen screen = { PAGE_WIDTH, .ascii = true };

	display->view.state = display->ended ? "ended" : display->paused ? "paused" : NULL;
	if (display->terminal) {
		struct terminal_size size = terminal_size(display->terminal);

		/* Erasing to the end of a full line would take its last character too. */
		screen = (struct screen){ size.columns - 1, display->ascii,
					  display->writer->colour };
		top_draw_page(&screen, &display->dashboard, &display->view, size.lines);
		terminal_show(display->terminal, buffer_text(&screen.text));
	} else {
		top_draw_snapshot(&screen, &display->dashboard, &display->view);
		screen_end_line(&screen);
		buffer_put_text(&display->writer->buffer, buffer_text(&screen.text));
		writer_flush(display->writer);
	}
	buffer_free(&screen.text);
}

static void step_period(struct top_display *display, bool longer)
{
	int64_t now_ns = display->view.period_ns;

	for (size_t i = 0; i < ARRAY_SIZE(periods_ms); i++) {
		int64_t step_ns =
			periods_ms[longer ? ARRAY_SIZE(periods_ms) - 1 - i : i] * NS_PER_MS;

		if (longer ? step_ns > now_ns : step_ns < now_ns)
			display->view.period_ns = step_ns;
	}
}

static void turn_to(struct top_view *view, enum top_page page)
{
	view->page = view->page == page ? PAGE_OVERVIEW : page;
	view->scroll = 0;
}

static void apply_key(struct top_display *display, int key)
{
	struct top_view *view = &display->view;
	int page_lines = MAX(terminal_size(display->terminal).lines - 4, 1);

	switch (key) {
	case 'q':
	case 'Q':
	case KEY_QUIT:
		display->quitting = true;
		break;
	case 'h':
	case '?':
		turn_to(view, PAGE_HELP);
		break;
	case 'w':
		turn_to(view, PAGE_REASONS);
		break;
	case KEY_ESCAPE:
		turn_to(view, PAGE_OVERVIEW);
		break;
	case 'p':
	case ' ':
		display->paused = !display->paused;
		break;
	case 's':
		view->panels.sort = (view->panels.sort + 1) % SORT_COUNT;
		break;
	case '+':
	case '=':
	case '-':
		step_period(display, key != '-');
		break;
	case 'c':
		view->panels.cores = !view->panels.cores;
		break;
	case 'a':
		display->ascii = !display->ascii;
		break;
	case 'j':
	case KEY_DOWN:
	case KEY_PAGE_DOWN:
		view->scroll += key == KEY_PAGE_DOWN ? page_lines : 1;
		break;
	case 'k':
	case KEY_UP:
	case KEY_PAGE_UP:
		view->scroll = MAX(view->scroll - (key == KEY_PAGE_UP ? page_lines : 1), 0);
		break;
	default:
		break;
	}
}

static void on_key(void *user, int key)
{
	struct top_display *display = user;

	apply_key(display, key);
	if (!display->quitting)
		draw(display);
	display->after_key(display->user);
}

int top_open_terminal(struct top_display *display, struct event_base *loop, struct error *error)
{
	if (!terminal_is_capable(display->writer->fd))
		return 0;
	display->terminal = terminal_open(display->writer, loop, on_key, display, error);
	if (!display->terminal)
		return -1;
	display->ascii |= !terminal_has_blocks();
	draw(display);
	return 0;
}

void top_show_period(struct top_display *display, const struct report *report)
{
	dashboard_update(&display->dashboard, report);
	analysis_restart(display->analysis);
	draw(display);
	if (display->dashboard.periods == display->count || display->writer->failure)
		display->quitting = true;
}

void top_show_rest(struct top_display *display)
{
	struct report *report = analysis_report(display->analysis);

	display->ended = display->terminal;
	if (!display->dashboard.periods ||
	    (top_has_data(report) && report->duration_ns >= display->view.period_ns / 2)) {
		top_show_period(display, report);
	} else {
		bool news = dashboard_tally(&display->dashboard, report);

		if (news || display->terminal)
			draw(display);
	}
	report_free(report);
}
