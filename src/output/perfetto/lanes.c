#include "output/perfetto/lanes.h"

enum { MAX_LANES = 64, MAX_REMEMBERED = 128 };

struct lane {
	uint64_t uuid;
	struct stretch {
		int64_t begin_ns;
		int64_t end_ns;
	} * taken; /* the outermost slices, in order */
};

static void forget_oldest(struct lane *lane)
{
	lane->taken[MAX_REMEMBERED / 2].begin_ns = lane->taken[0].begin_ns;
	arrdeln(lane->taken, 0, MAX_REMEMBERED / 2);
}

static bool try_lane(struct lane *lane, struct stretch slice, bool nest)
{
	size_t before = arrlenu(lane->taken);

	/* At equal times the file's order decides, and there the inner slice begins first. */
	while (nest && before && lane->taken[before - 1].begin_ns > slice.begin_ns &&
	       lane->taken[before - 1].end_ns <= slice.end_ns)
		before--;
	if (before && lane->taken[before - 1].end_ns > slice.begin_ns)
		return false;
	arrsetlen(lane->taken, before);
	arrput(lane->taken, slice);
	if (arrlen(lane->taken) == MAX_REMEMBERED)
		forget_oldest(lane);
	return true;
}

uint64_t *lanes_place(struct lanes *lanes, int64_t begin_ns, int64_t end_ns, bool nest)
{
	struct stretch slice = { begin_ns, end_ns };
	size_t count = arrlenu(lanes->list), at;
	struct lane *fresh;

	array_each(lane, lanes->list)
		if (try_lane(lane, slice, nest))
			return &lane->uuid;
	/* Past the limit, a new track takes over from an old one, which gets no more slices. */
	at = count < MAX_LANES ? count : lanes->reused++ % MAX_LANES;
	fresh = array_slot(lanes->list, at);
	fresh->uuid = 0;
	arrfree(fresh->taken);
	arrput(fresh->taken, slice);
	return &fresh->uuid;
}

void lanes_free(struct lanes *lanes)
{
	array_each(lane, lanes->list)
		arrfree(lane->taken);
	arrfree(lanes->list);
}
