/* The sentences with which a report opens. */
#pragma once

#include "analysis/report.h"
#include "output/encode/writer.h"

struct verdict_line {
	enum style style;
	char *text;
	bool is_advice; /* what to try about the line before */
};

/* An stb_ds array. The caller frees it, and each text. */
struct verdict_line *verdict_lines(const struct report *report);
