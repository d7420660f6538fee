#include "timeline/timeline.h"

enum { MAX_PIDS = 65536 };

struct known_pid {
	int64_t key;
	uint64_t started_ns; /* when the process before ended, or 0 */
	const char *name;
};

struct timeline *timeline_new(struct registry *registry, uint32_t index, const char *clock)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));

	timeline->index = index;
	timeline->clock = timeline_clock(timeline, 0, clock)->name;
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
	clock_link(timeline_clock(timeline, 0, timeline->clock), start_ns, 0);
}

struct clock *timeline_clock(struct timeline *timeline, uint32_t guest, const char *name)
{
	struct clock *clock;

	array_each(known, timeline->clocks)
		if ((*known)->guest == guest && strcmp((*known)->name, name) == 0)
			return *known;
	clock = arena_alloc(&timeline->arena, sizeof(*clock));
	clock->name = arena_string(&timeline->arena, name);
	clock->guest = guest;
	arrput(timeline->clocks, clock);
	return clock;
}

/* NULL past the limit. */
static struct known_pid *know_pid(struct timeline *timeline, int64_t pid)
{
	struct known_pid *known = hmgetp_null(timeline->pids, pid);

	if (known || hmlen(timeline->pids) == MAX_PIDS)
		return known;
	hmputs(timeline->pids, (struct known_pid){ pid });
	return hmgetp(timeline->pids, pid);
}

struct owner timeline_owner(struct timeline *timeline, struct owner owner)
{
	const struct known_pid *known;

	owner = owner_with_pid(owner);
	known = know_pid(timeline, owner.pid);
	if (known && known->started_ns)
		owner.started_ns = known->started_ns;
	return owner;
}

void timeline_end_process(struct timeline *timeline, int64_t pid, int64_t time_ns)
{
	struct known_pid *known = hmgetp_null(timeline->pids, pid);

	if (known)
		known->started_ns = time_ns;
}

void timeline_name_process(struct timeline *timeline, int64_t pid, const char *name)
{
	struct known_pid *known = know_pid(timeline, pid);

	if (known)
		known->name = name;
}

const char *timeline_process_name(const struct timeline *timeline, int64_t pid)
{
	struct known_pid *pids = timeline->pids;
	const struct known_pid *known = pids ? hmgetp_null(pids, pid) : NULL;

	return known ? known->name : NULL;
}
