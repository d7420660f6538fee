/* Which kinds of event the inputs held, and which of them were used. Start from { 0 }. */
#pragma once

#include "analysis/report.h"

struct contents {
	struct kind_count *kinds; /* stb_ds map */
};

void contents_add(struct contents *contents, const struct event *event);
void contents_report(const struct contents *contents, struct report *report);
void contents_free(struct contents *contents);
