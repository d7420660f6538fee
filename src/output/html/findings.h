/* What a page says in words: the report's opening, and each finding with its instances. */
#pragma once

#include "analysis/report.h"
#include "output/html/stacks.h"

/* "verdict" and "findings", whose order is the report's. */
void html_write_words(const struct report *report, struct json_out *json);
/* "stories": the chains of each finding. `main` is the timeline that counts as aligned. */
void html_write_stories(const struct report *report, const struct timeline *main,
			struct html_stacks *stacks, struct json_out *json);
