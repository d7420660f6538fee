/* CPU-side spans, summed up by name and process. Start from { 0 }. */
#pragma once

#include "analysis/processes.h"
#include "analysis/report.h"

struct spans {
	struct span_sums *sums;
	struct registry *registry;
	const char *merged; /* a name that stands for many numbered ones, or NULL */
	uint64_t count;
	uint64_t unlisted;
};

void spans_add(struct spans *spans, const struct event *event, struct process_identity process);
void spans_report(struct spans *spans, struct report *report);
void spans_free(struct spans *spans);
