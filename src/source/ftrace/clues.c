#include <errno.h>

#include "source/ftrace/clues.h"
#include "source/ftrace/live/tracefs.h"

static const struct {
	enum clue clue;
	const char *events[2]; /* the better one first */
} tracepoints[] = {
	{ CLUE_SCHEDULER, { "sched:sched_switch" } },
	{ CLUE_WAKERS, { "sched:sched_waking", "sched:sched_wakeup" } },
	{ CLUE_INTERRUPTS, { "irq:irq_handler_entry" } },
	{ CLUE_BLOCK_REQUESTS, { "block:block_rq_complete" } },
};

static bool is_listed(struct text list, const char *event)
{
	for (struct text line; event && text_take_line(&list, &line);)
		if (text_is(line, event))
			return true;
	return false;
}

static void probe_clue(const char *const events[2], struct text available, struct probe *probe)
{
	if (is_listed(available, events[0]))
		probe_set(probe, PROBE_WORKS, "from %s", events[0]);
	else if (is_listed(available, events[1]))
		probe_set(probe, PROBE_WORKS, "from %s, which misses some", events[1]);
	else
		probe_set(probe, PROBE_ABSENT, "this kernel has no %s", events[0]);
}

void ftrace_probe_clues(const struct context *context, struct probe clues[CLUE_KINDS])
{
	struct buffer available = { 0 };
	struct probe access = { PROBE_WORKS };
	struct tracefs top;

	if (tracefs_open(&top, &context->root, &access) == 0 &&
	    tracefs_check_access(&top, &access) == 0 &&
	    tracefs_read(&top, "available_events", &available) < 0)
		probe_set(&access, PROBE_BLOCKED, "cannot read tracefs's available_events: %s",
			  strerror(errno));
	for (size_t i = 0; i < ARRAY_SIZE(tracepoints); i++) {
		struct probe *probe = &clues[tracepoints[i].clue];

		*probe = access;
		if (access.state == PROBE_WORKS)
			probe_clue(tracepoints[i].events, buffer_text(&available), probe);
	}
	buffer_free(&available);
	tracefs_close(&top);
}
