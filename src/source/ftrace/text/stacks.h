/* Gathers a kernel stack from its heading and the lines that follow it, one for each frame. */
#pragma once

#include "source/ftrace/text/line.h"
#include "source/tracepoints/kernel_stacks.h"

/* Start from { router }. */
struct text_stacks {
	const struct router *router;
	bool *switched; /* by CPU: its last event was a sched_switch */
	bool open;
	struct hit heading;
	uint64_t raw_time;
	struct kernel_stack stack;
	struct buffer text;
};

static inline bool text_line_heads_stack(const struct text_line *line)
{
	return line->event.size ? text_is(line->event, KERNEL_STACK_EVENT) &&
					  text_starts(text_trim(line->body), "<stack trace")
				: text_starts(line->body, "<stack trace>");
}

/* Call it for every event but a heading. */
void text_stacks_see_event(struct text_stacks *stacks, const struct text_line *line);
void text_stacks_begin(struct text_stacks *stacks, const struct text_line *line, int64_t time_ns,
		       struct owner thread);
/* While one is open. Returns false if the line is no frame, which ends the stack. */
bool text_stacks_take_frame(struct text_stacks *stacks, struct text line);
void text_stacks_end(struct text_stacks *stacks);
void text_stacks_free(struct text_stacks *stacks);
