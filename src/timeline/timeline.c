#include "timeline/timeline.h"
#include "timeline/tracker.h"

struct timeline *timeline_new(struct registry *registry, uint32_t index, const char *clock)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));

	timeline->index = index;
	timeline->clock = registry_intern(registry, text_of(clock));
	timeline->start_ns = TIME_UNKNOWN;
	timeline->registry = registry;
	timeline->tracker = tracker_new();
	return timeline;
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	array_each(clock, timeline->clocks)
		free(*clock);
	arrfree(timeline->clocks);
	tracker_free(timeline->tracker);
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

	name = registry_intern(timeline->registry, text_of(name));
	array_each(known, timeline->clocks)
		if ((*known)->name == name)
			return *known;
	clock = xcalloc(1, sizeof(*clock));
	clock->name = name;
	arrput(timeline->clocks, clock);
	return clock;
}
