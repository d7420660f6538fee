#include "cli/command.h"
#include "source/selection.h"

static int parse_events(void *target, const char *argument, struct error *error)
{
	return selection_add(target, argument, false, error);
}

static int parse_metrics(void *target, const char *argument, struct error *error)
{
	return selection_add(target, argument, true, error);
}

void invocation_add_selection(struct invocation *invocation, struct selection *selection)
{
	const struct option_spec options[] = {
		{ "event", 'e', "EVENTS",
		  "a comma list of names, globs, pmu/terms/ and {groups}; repeatable", parse_events,
		  selection },
		{ "metrics", 'M', "METRICS",
		  "a comma list of names, globs and metric groups; repeatable", parse_metrics,
		  selection },
	};

	invocation_add_options(invocation, options, ARRAY_SIZE(options));
}

void invocation_add_deadline(struct invocation *invocation, int64_t *deadline_ns)
{
	const struct option_spec options[] = {
		{ "deadline", 0, "TIME",
		  "a frame that waits longer, such as 20ms, is late; by default, its period",
		  parse_time_with_unit, deadline_ns },
	};

	invocation_add_options(invocation, options, ARRAY_SIZE(options));
}

void invocation_add_board(struct invocation *invocation, const char **board)
{
	const struct option_spec options[] = {
		{ "board", 0, "NAME", "use a built-in description, such as imx8mp or adreno-a7xx",
		  parse_string, board },
	};

	invocation_add_options(invocation, options, ARRAY_SIZE(options));
}
