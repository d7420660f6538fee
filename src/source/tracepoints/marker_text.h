/* What a program means by a line that it writes to trace_marker: atrace's forms, and gpuvis's. */
#pragma once

#include "timeline/event.h"

enum marker_form {
	FORM_BEGIN,
	FORM_END,
	FORM_INSTANT,
	FORM_COUNTER,
	FORM_WHOLE_SPAN,
	FORM_FREE_TEXT,
};

struct marker_text {
	enum marker_form form;
	int64_t pid;	   /* as the writer knows it; 0 for the kernel's; or PID_UNKNOWN */
	struct text name;  /* empty in an end */
	struct text track; /* empty for the thread's own */
	uint64_t cookie;
	double value;	     /* of a counter */
	int64_t duration_ns; /* of a whole span; negative if it ends here */
};

/* The result points into the line. */
struct marker_text marker_text_parse(struct text line);
