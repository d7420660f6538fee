#include "timeline/series_copy.h"

void series_copy_set(struct series_copy *copy, const struct series *series)
{
	copy->series = *series;
	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		copy->series.labels[i].value = text_copy(text_of(series->labels[i].value),
							 copy->values[i], SERIES_COPY_LABEL_SIZE);
}

const struct series *series_keep(const struct series *series, struct arena *arena)
{
	struct series_copy *copy;

	if (!series->transient)
		return series;
	copy = arena_alloc(arena, sizeof(*copy));
	series_copy_set(copy, series);
	return &copy->series;
}
