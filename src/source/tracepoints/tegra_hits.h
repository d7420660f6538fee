/*
 * JetPack 6 logs its engines' tasks with tracepoints. Their times are counter ticks in the fields;
 * an event's own time says only when it was logged.
 */
#pragma once

#include "source/tracepoints/router.h"

/* Where every event that has a fence has it. */
enum { TEGRA_SYNCPOINT = 1, TEGRA_THRESHOLD };

struct tegra_class {
	uint32_t key;
	const struct engine *engine;
	int64_t idle_ns; /* when its latest job ended */
};

/* What one family of those tracepoints has shown so far. */
struct tegra_hits {
	struct router *router;
	const char *name;
	bool prompt; /* its events are logged as they happen, so they can tie the counter for all */
	const struct clock *clock;
	struct tegra_class *classes; /* stb_ds map */
};

/* NULL once there are too many engines. */
struct tegra_class *tegra_class_of(struct tegra_hits *hits, uint32_t number);
/* Only the first hit whose field has ticks decides. */
void tegra_choose_clock(struct tegra_hits *hits, const struct hit *hit, size_t field);
/* TIME_UNKNOWN before the clock is chosen, and for the 0 of an engine that took no time stamp. */
int64_t tegra_hit_time(const struct tegra_hits *hits, const struct hit *hit, size_t field);

static inline struct fence tegra_hit_fence(const struct hit *hit)
{
	return (struct fence){ (uint32_t)hit_number(hit, TEGRA_SYNCPOINT),
			       hit_number(hit, TEGRA_THRESHOLD) };
}
