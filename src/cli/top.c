#include <unistd.h>

#include "analysis/analysis.h"
#include "base/units.h"
#include "cli/identity.h"
#include "cli/terminal.h"
#include "cli/top.h"

static const int64_t periods_ms[] = { 100, 200, 500, 1000, 2000, 5000, 10000, 30000 };

static void draw(struct top *top)
{
	struct screen screen = { PAGE_WIDTH, .ascii = true };

	top->view.state = top->ended ? "ended" : top->paused ? "paused" : NULL;
	if (top->terminal) {
		struct terminal_size size = terminal_size(top->terminal);

		/* Erasing to the end of a full line would take its last character too. */
		screen = (struct screen){ size.columns - 1, top->ascii, top->writer->colour };
		top_draw_page(&screen, &top->dashboard, &top->view, size.lines);
		terminal_show(top->terminal, buffer_text(&screen.text));
	} else {
		top_draw_snapshot(&screen, &top->dashboard, &top->view);
		screen_end_line(&screen);
		buffer_put_text(&top->writer->buffer, buffer_text(&screen.text));
		writer_flush(top->writer);
	}
	buffer_free(&screen.text);
}

static void quit(struct top *top)
{
	top->quitting = true;
	if (!top->replay)
		measuring_stop(&top->measuring);
}

static void step_period(struct top *top, bool longer)
{
	int64_t now_ns = top->view.period_ns;

	for (size_t i = 0; i < ARRAY_SIZE(periods_ms); i++) {
		int64_t step_ns =
			periods_ms[longer ? ARRAY_SIZE(periods_ms) - 1 - i : i] * NS_PER_MS;

		if (longer ? step_ns > now_ns : step_ns < now_ns)
			top->view.period_ns = step_ns;
	}
	if (!top->replay && top->view.period_ns != now_ns)
		measuring_set_interval(&top->measuring, top->view.period_ns);
}

static void turn_to(struct top_view *view, enum top_page page)
{
	view->page = view->page == page ? PAGE_OVERVIEW : page;
	view->scroll = 0;
}

static void apply_key(struct top *top, int key)
{
	struct top_view *view = &top->view;
	int page_lines = MAX(terminal_size(top->terminal).lines - 4, 1);

	switch (key) {
	case 'q':
	case 'Q':
	case KEY_QUIT:
		quit(top);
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
		top->paused = !top->paused;
		break;
	case 's':
		view->panels.sort = (view->panels.sort + 1) % SORT_COUNT;
		break;
	case '+':
	case '=':
	case '-':
		step_period(top, key != '-');
		break;
	case 'c':
		view->panels.cores = !view->panels.cores;
		break;
	case 'a':
		top->ascii = !top->ascii;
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
	struct top *top = user;

	apply_key(top, key);
	if (!top->quitting)
		draw(top);
	if (top->replay)
		replay_wake(top->replay);
}

int top_open_terminal(struct top *top, struct event_base *loop, struct error *error)
{
	if (!terminal_is_capable(top->writer->fd))
		return 0;
	top->terminal = terminal_open(top->writer, loop, on_key, top, error);
	if (!top->terminal)
		return -1;
	top->ascii |= !terminal_has_blocks();
	draw(top);
	return 0;
}

void top_show_period(struct top *top, const struct report *report)
{
	dashboard_update(&top->dashboard, report);
	analysis_restart(top->analysis);
	draw(top);
	if (top->dashboard.periods == top->count || top->writer->failure)
		quit(top);
}

void top_show_rest(struct top *top)
{
	struct report *report = analysis_report(top->analysis);

	top->ended = top->terminal;
	if (!top->dashboard.periods ||
	    (top_has_figures(report) && report->duration_ns >= top->view.period_ns / 2)) {
		top_show_period(top, report);
	} else {
		bool news = dashboard_tally(&top->dashboard, report);

		if (news || top->terminal)
			draw(top);
	}
	report_free(report);
}

/* A pause only makes the period longer, so that no loss or drop goes uncounted. */
static int on_interval(struct measuring *measuring, struct error *error)
{
	struct top *top = container_of(measuring, struct top, measuring);

	if (!top->paused && !top->quitting) {
		struct report *report = analysis_report(top->analysis);

		top_show_period(top, report);
		report_free(report);
	}
	return 0;
}

static int watch(struct top *top, struct error *error)
{
	struct measuring *measuring = &top->measuring;
	int result;

	measuring->default_period_ns = measuring->interval_ns = top->view.period_ns;
	measuring->patient = true;
	measuring->on_interval = on_interval;
	if (measuring_open(measuring, error) < 0)
		return -1;
	top->analysis = analysis_new(measuring_pipeline(measuring), top->deadline_ns);
	result = top_open_terminal(top, measuring->loop, error);
	if (result == 0)
		result = measuring_run(measuring, error);
	if (result == 0 && !top->terminal && !top->quitting)
		top_show_rest(top);
	terminal_close(top->terminal);
	return result;
}

static int parse_count(void *target, const char *argument, struct error *error)
{
	if (!text_to_u64(text_of(argument), target) || !*(uint64_t *)target)
		return error_set(error, "'%s' is not a number above 0", argument);
	return 0;
}

static int parse_sort(void *target, const char *argument, struct error *error)
{
	for (enum top_sort sort = 0; sort < SORT_COUNT; sort++) {
		if (strcmp(argument, top_sort_names[sort]) == 0) {
			*(enum top_sort *)target = sort;
			return 0;
		}
	}
	return error_set(error, "'%s' is not one of usual, load, name, memory", argument);
}

static void parse(struct top *top, struct invocation *invocation)
{
	const struct selection *selection = &top->measuring.selection;
	const struct filter *filter = &top->reading.filter, none = FILTER_NONE;
	const struct option_spec options[] = {
		{ "interval", 'I', "MS",
		  "show the figures of each interval of this many milliseconds", parse_interval,
		  &top->view.period_ns },
		{ "count", 'n', "N", "quit after this many pictures", parse_count, &top->count },
		{ "ascii", 0, NULL, "draw with ASCII alone, as for a serial console", parse_flag,
		  &top->ascii },
		{ "cores", 0, NULL, "give each core a line", parse_flag, &top->view.panels.cores },
		{ "sort", 0, "ORDER", "usual, load, name or memory", parse_sort,
		  &top->view.panels.sort },
	};

	invocation_add_options(invocation, options, ARRAY_SIZE(options));
	invocation_add_deadline(invocation, &top->deadline_ns);
	measuring_init(&top->measuring, invocation);
	reading_init(&top->reading, invocation);
	invocation->stop_at_operand = false;
	invocation_parse(invocation);
	if (invocation->operand_count && (!selection_is_default(selection) || selection->enable))
		die_usage(invocation,
			  "-e, -M and --enable choose what to measure: give them to the "
			  "'record' that writes the file");
	if (!invocation->operand_count &&
	    (filter->from_ns != none.from_ns || filter->to_ns != none.to_ns ||
	     filter->pid != none.pid || top->reading.strict || top->reading.forced_source))
		die_usage(invocation, "--time, --pid, --strict and --source need a FILE");
	if (!top->view.period_ns)
		top->view.period_ns = selection->period_ns
					      ? MAX(selection->period_ns, periods_ms[0] * NS_PER_MS)
					      : NS_PER_S;
}

static char *live_title(const struct root *root)
{
	struct identity board = identity_read(root);
	const char *name = *board.model ? board.model : board.soc;
	const char *gap = *name ? "  " : "";
	char host[80] = "";

	if (*root->prefix)
		return xasprintf("%s%s--root %s", name, gap, root->prefix);
	gethostname(host, sizeof(host) - 1);
	return xasprintf("%s%s%s", name, gap, host);
}

static int run_top(struct invocation *invocation)
{
	struct top top = { 0 };
	struct error error;
	char *title = NULL;
	int status;

	parse(&top, invocation);
	top.writer = invocation_output(invocation);
	if (invocation->operand_count) {
		status = top_replay(&top, &error) < 0 ? fail(&error) : reading_status(&top.reading);
	} else {
		top.view.title = title = live_title(&invocation->context.root);
		status = watch(&top, &error) < 0 ? fail(&error) : STATUS_DONE;
	}
	dashboard_free(&top.dashboard);
	analysis_free(top.analysis);
	reading_close(&top.reading);
	free(title);
	return measuring_close(&top.measuring, status);
}

const struct command top_command = {
	.name = "top",
	.summary = "watch every engine, live or from a capture",
	.operands = "[FILE...]",
	.details =
		"Shows engines, DDR traffic, cameras, heat, power and processes; 'h' lists the\n"
		"keys. With FILE it replays a capture or a log, and with - it follows a stream.\n"
		"Into a pipe it prints a plain snapshot for each interval, which is --period or\n"
		"a second unless -I sets it.\n",
	.examples = "  socscope top\n"
		    "  socscope top -n 1 | less\n"
		    "  ssh board socscope record -o - | socscope top -\n"
		    "  socscope top night.mcap --time 3600,\n",
	.formats = "text",
	.run = run_top,
};
