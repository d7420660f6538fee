/* Two reports side by side. */
#pragma once

#include "analysis/comparison.h"
#include "output/encode/writer.h"

struct diff {
	const struct report *old;
	const struct report *new;
	const struct change *changes;
};

void diff_write_text(const struct diff *diff, struct writer *writer);
void diff_write_json(const struct diff *diff, struct writer *writer);
