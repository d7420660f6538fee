#include "analysis/causes/disks.h"

/* Requests that were queued this much earlier may still be in the way. */
#define BACKLOG_NS NS_PER_S
#define JUST_BEFORE_NS (5 * NS_PER_MS)

const char *disk_used_by(const struct lookback *lookback, int64_t tid, struct range range)
{
	const struct past *transfers = lookback_find(lookback, PAST_TRANSFERS, 0);
	const char *own = NULL, *any = NULL;
	bool several = false;

	range.begin_ns -= BACKLOG_NS;
	past_each(segment, transfers, range) {
		if (segment->tid == tid)
			own = segment->transfer.disk;
		several |= any && any != segment->transfer.disk;
		any = segment->transfer.disk;
	}
	return own ?: several ? NULL : any;
}

const char *disk_asked_by(const struct lookback *lookback, int64_t tid, int64_t time_ns)
{
	const struct past *transfers = lookback_find(lookback, PAST_TRANSFERS, 0);
	struct range before = { time_ns - JUST_BEFORE_NS, time_ns + 1 };

	past_each(segment, transfers, before)
		if (segment->tid == tid && segment->transfer.kind != TRANSFER_TO_CACHE)
			return segment->transfer.disk;
	return NULL;
}

/* Who asked for most, outside the chain, if that is much of all. */
static struct rival heaviest(const struct lookback *lookback, const char *disk,
			     const struct chain *chain, struct range range, bool to_cache)
{
	const struct past *transfers = lookback_find(lookback, PAST_TRANSFERS, 0);
	struct {
		int64_t key; /* the thread, and whether it reads */
		double value;
	} *bytes = NULL;
	struct rival rival = { NO_OWNER };
	double total = 0;

	past_each(segment, transfers, range) {
		bool reads = segment->transfer.kind == TRANSFER_READ;
		int64_t key = 2 * (int64_t)segment->tid + reads;
		double sum = hmget(bytes, key) + segment->transfer.bytes;

		if (segment->transfer.disk != disk ||
		    (segment->transfer.kind == TRANSFER_TO_CACHE) != to_cache)
			continue;
		total += segment->transfer.bytes;
		hmput(bytes, key, sum);
		if (sum > rival.amount && segment->tid > 0 &&
		    !chain_has_thread(chain, segment->tid)) {
			rival = (struct rival){ lookback_thread(lookback, segment->tid), sum, reads,
						to_cache };
			rival.thread.name = rival.thread.name ?: segment->name;
		}
	}
	hmfree(bytes);
	return 4 * rival.amount > total ? rival : (struct rival){ NO_OWNER };
}

bool writes_for_others(struct owner thread)
{
	struct text name = text_of(empty_if_null(thread.name));

	return text_starts(name, "kworker/") || text_starts(name, "jbd2/");
}

struct rival rival_for_disk(const struct lookback *lookback, const char *disk,
			    const struct chain *chain)
{
	struct range range = { chain->begin_ns - BACKLOG_NS, chain->end_ns };
	struct rival rival = heaviest(lookback, disk, chain, range, false);

	if (rival.amount && !writes_for_others(rival.thread))
		return rival;
	/* The kernel writes back what was dirtied some time ago, perhaps by the chain itself. */
	if (rival.amount)
		range.begin_ns = chain->end_ns - LOOKBACK_MAX_AGE_NS;
	return heaviest(lookback, disk, chain, range, true);
}
