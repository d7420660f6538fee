#include "timeline/timeline.h"

enum { MAX_PIDS = 65536 };

struct pid_start {
	int64_t key;
	uint64_t value; /* when the process before ended, or 0 */
};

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
	hmfree(timeline->pids);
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

struct owner timeline_owner(struct timeline *timeline, struct owner owner)
{
	const struct pid_start *known;

	owner = owner_with_pid(owner);
	known = hmgetp_null(timeline->pids, owner.pid);
	if (known)
		owner.started_ns = known->value;
	else if (hmlen(timeline->pids) < MAX_PIDS)
		hmput(timeline->pids, owner.pid, 0);
	return owner;
}

void timeline_end_process(struct timeline *timeline, int64_t pid, int64_t time_ns)
{
	struct pid_start *known = hmgetp_null(timeline->pids, pid);

	if (known)
		known->value = time_ns;
}
