#include "timeline/timeline.h"

struct timeline *timeline_new(struct registry *registry, uint32_t index, const char *clock)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));

	timeline->index = index;
	timeline->clock = timeline_clock(timeline, clock)->name;
	timeline->start_ns = TIME_UNKNOWN;
	timeline->registry = registry;
	return timeline;
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	arena_free(&timeline->arena);
	arrfree(timeline->clocks);
	free(timeline);
}

void timeline_start(struct timeline *timeline, int64_t start_ns)
{
	timeline->start_ns = start_ns;
	clock_link(timeline_clock(timeline, timeline->clock), start_ns, 0);
}

struct clock *timeline_clock(struct timeline *timeline, const char *name)
{
	struct clock *clock;

	array_each(known, timeline->clocks)
		if (strcmp((*known)->name, name) == 0)
			return *known;
	clock = arena_alloc(&timeline->arena, sizeof(*clock));
	clock->name = arena_string(&timeline->arena, name);
	arrput(timeline->clocks, clock);
	return clock;
}
