/* Takes the kernel's trace out of a systrace page, where it follows megabytes of viewer. */
#pragma once

#include "base/buffer.h"
#include "base/input.h"

/* Start from { input }. */
struct systrace {
	struct input *input;
	bool in_trace;
	bool cut;		 /* the page ended within a trace */
	bool skipped_json;	 /* a block of another tracer's events */
	struct buffer processes; /* from the page's ps: a pid and a name on each line */
	struct buffer lines;
};

bool systrace_recognise(struct text head);
/* As input_take_lines(), but only those of the page's kernel traces. */
int systrace_take_lines(struct systrace *page, struct text *lines, struct error *error);
void systrace_free(struct systrace *page);
