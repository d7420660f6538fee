/* A series with label values of its own, so that they need not be interned. */
#pragma once

#include "base/arena.h"
#include "timeline/subject.h"

enum { SERIES_COPY_LABEL_SIZE = 64 };

struct series_copy {
	struct series series;
	char values[SERIES_MAX_LABELS][SERIES_COPY_LABEL_SIZE];
};

void series_copy_set(struct series_copy *copy, const struct series *series);
/* The series itself or, if it is transient, a copy that lasts as long as the arena. */
const struct series *series_keep(const struct series *series, struct arena *arena);
