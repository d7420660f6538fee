#include <unistd.h>

#include "analysis/analysis.h"
#include "base/units.h"
#include "cli/identity.h"
#include "cli/measuring.h"
#include "cli/terminal.h"
#include "cli/top_replay.h"

struct top {
	struct measuring measuring;
	struct reading reading;
	struct top_display display;
};

/* A pause only makes the period longer, so that no loss or drop goes uncounted. */
static int on_interval(struct measuring *measuring, struct error *error)
{
	struct top_display *display = &container_of(measuring, struct top, measuring)->display;

	if (!display->paused && !display->quitting) {
		struct report *report = analysis_report(display->analysis);

		top_show_period(display, report);
		report_free(report);
	}
	if (display->quitting)
		measuring_stop(measuring);
	return 0;
}

static void after_key(void *user)
{
	struct top *top = user;

	if (top->display.quitting)
		measuring_stop(&top->measuring);
	else if (top->display.view.period_ns != top->measuring.interval_ns)
		measuring_set_interval(&top->measuring, top->display.view.period_ns);
}

static int watch(struct top *top, struct error *error)
{
	struct measuring *measuring = &top->measuring;
	struct top_display *display = &top->display;
	int result;

	measuring->default_period_ns = measuring->interval_ns = display->view.period_ns;
	measuring->patient = true;
	measuring->on_interval = on_interval;
	display->after_key = after_key;
	display->user = top;
	if (measuring_open(measuring, error) < 0)
		return -1;
	display->analysis = analysis_new(measuring_pipeline(measuring), display->deadline_ns);
	result = top_open_terminal(display, measuring->loop, error);
	if (result == 0)
		result = measuring_run(measuring, error);
	if (result == 0 && !display->terminal && !display->quitting)
		top_show_rest(display);
	terminal_close(display->terminal);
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
	struct top_display *display = &top->display;
	const struct selection *selection = &top->measuring.selection;
	const struct filter *filter = &top->reading.filter, none = FILTER_NONE;
	const struct option_spec options[] = {
		{ "interval", 'I', "MS",
		  "show the figures of each interval of this many milliseconds", parse_interval,
		  &display->view.period_ns },
		{ "count", 'n', "N", "quit after this many pictures", parse_count,
		  &display->count },
		{ "ascii", 0, NULL, "draw with ASCII alone, as for a serial console", parse_flag,
		  &display->ascii },
		{ "cores", 0, NULL, "give each core a line", parse_flag,
		  &display->view.panels.cores },
		{ "sort", 0, "ORDER", "usual, load, name or memory", parse_sort,
		  &display->view.panels.sort },
	};

	invocation_add_options(invocation, options, ARRAY_SIZE(options));
	invocation_add_deadline(invocation, &display->deadline_ns);
	measuring_init(&top->measuring, invocation);
	reading_init(&top->reading, invocation);
	invocation->stop_at_operand = false;
	invocation_parse(invocation);
	if (invocation->operand_count &&
	    (!selection_is_default(selection) || selection->enable || selection->stacks.asked))
		die_usage(invocation,
			  "-e, -M, -g and --enable choose what to measure: give them to the "
			  "'record' that writes the file");
	if (!invocation->operand_count &&
	    (filter->from_ns != none.from_ns || filter->to_ns != none.to_ns ||
	     filter->pid != none.pid || top->reading.strict || top->reading.forced_source ||
	     invocation->context.symfs))
		die_usage(invocation, "--time, --pid, --strict, --source and --symfs need a FILE");
	if (!display->view.period_ns)
		display->view.period_ns = selection->period_ns ? MAX(selection->period_ns,
								     TOP_MIN_PERIOD_MS * NS_PER_MS)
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
	top.display.writer = invocation_live_output(invocation);
	if (invocation->operand_count) {
		int result =
			top_replay(&top.display, &top.reading, top.measuring.duration_ns, &error);

		status = result < 0 ? fail(&error) : reading_status(&top.reading);
	} else {
		top.display.view.title = title = live_title(&invocation->context.root);
		status = watch(&top, &error) < 0 ? fail(&error) : STATUS_DONE;
	}
	dashboard_free(&top.display.dashboard);
	analysis_free(top.display.analysis);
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
