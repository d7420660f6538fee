#include "analysis/causes/baseline.h"

enum { MAX_THREADS = 64, MAX_MEMBERS = 1024, BRIEF_FRAMES = 30 };

/* How a share's time lies in the healthy stretch. */
struct spread {
	struct link link;
	int64_t blocks_ns[HEALTHY_BLOCKS];
	int64_t longest_ns, second_ns; /* in one frame */
};

static int shortest_first(const void *left, const void *right)
{
	return ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

static void add_frame(struct spread **spreads, struct shares *all, const struct shares *frame,
		      size_t block)
{
	array_each(share, frame->list) {
		int64_t ns = share->link.duration_ns;
		const struct share *known;
		struct spread *spread;

		shares_add(all, &share->link, share->stretches->time, ns);
		known = shares_find(all, &share->link);
		if (!known)
			continue;
		spread = array_slot(*spreads, (size_t)(known - all->list));
		spread->link = known->link;
		spread->blocks_ns[block] += ns;
		spread->second_ns = MAX(spread->second_ns, MIN(ns, spread->longest_ns));
		spread->longest_ns = MAX(spread->longest_ns, ns);
	}
}

/* The second lowest block counts, since a queue may hide a fault through most of the others. */
static void add_usual(struct usual *usual, struct spread *spread, uint32_t block_frames,
		      size_t first_block)
{
	size_t count = HEALTHY_BLOCKS - first_block;
	int64_t ns;

	qsort(spread->blocks_ns + first_block, count, sizeof(*spread->blocks_ns), shortest_first);
	ns = spread->blocks_ns[first_block + (count > 2)] / block_frames;
	spread->link.duration_ns = ns;
	arrput(usual->shares.list,
	       ((struct share){ spread->link, .burst_ns = MAX(spread->second_ns - ns, 0) }));
}

/* Of a very busy thread, the earlier blocks are gone from the lookback. */
static size_t first_whole_block(const struct lookback *lookback,
				const struct healthy_stretch *healthy, const int64_t *members)
{
	size_t block = 0;

	array_each(tid, members) {
		const struct past *thread = lookback_find(lookback, PAST_THREAD, *tid);

		while (thread && block < HEALTHY_BLOCKS &&
		       thread->segments->time.begin_ns >
			       MAX(thread->life.begin_ns, healthy_block(healthy, block).begin_ns))
			block++;
	}
	return block;
}

static void find_shares(struct usual *usual, struct scene *scene,
			const struct healthy_stretch *healthy, const int64_t *members,
			size_t first_block)
{
	struct spread *spreads = NULL;
	struct shares all = { 0 };

	for (size_t block = first_block; block < HEALTHY_BLOCKS; block++) {
		for (const int64_t *time = healthy->times_ns[block];
		     time < healthy->times_ns[block] + healthy->block_frames; time++) {
			struct shares frame = { 0 };

			array_each(tid, members)
				account_for(scene, *tid, (struct range){ time[0], time[1] },
					    &frame);
			add_frame(&spreads, &all, &frame, block);
			shares_free(&frame);
		}
	}
	array_each(spread, spreads)
		add_usual(usual, spread, healthy->block_frames, first_block);
	arrfree(spreads);
	shares_free(&all);
}

static bool is_woken_for_work(const struct segment *segment)
{
	return thread_state_is_asleep(segment->state) && segment->woken &&
	       (segment->completion.kind == COMPLETED_FRAME ||
		(segment->context == IRQ_CONTEXT_NONE && segment->tid > 0));
}

/* Returns how often the thread was given work. */
static size_t add_samples(struct usual *usual, const struct lookback *lookback, int64_t tid,
			  struct range block, double weight)
{
	const struct past *thread = lookback_find(lookback, PAST_THREAD, tid);
	const struct past *samples = lookback_find(lookback, PAST_SAMPLES, tid);
	size_t wakeups = 0;

	past_each(sample, samples, block) {
		double sum = hmget(usual->samples, sample->stack) + weight;

		hmput(usual->samples, sample->stack, sum);
	}
	past_each(segment, thread, block)
		wakeups += is_woken_for_work(segment);
	return thread && past_is_short_lived(thread) &&
			       range_length(range_within(thread->life, block))
		       ? 1
		       : wakeups;
}

static bool is_in_sight(const struct usual *usual, const struct healthy_stretch *healthy)
{
	struct link unseen = link_of(LINK_UNKNOWN, NO_OWNER);
	const struct share *share;

	unseen.doubt = DOUBT_UNSEEN;
	share = shares_find(&usual->shares, &unseen);
	return !share || 4 * share->link.duration_ns * healthy->block_frames <
				 range_length(healthy_block(healthy, 0));
}

static struct usual usual_of(struct scene *scene, const struct healthy_stretch *healthy,
			     struct link party, const int64_t *members)
{
	uint32_t frames = HEALTHY_BLOCKS * healthy->block_frames;
	struct usual usual = { party, .brief = frames < BRIEF_FRAMES };
	size_t first_block = first_whole_block(scene->lookback, healthy, members),
	       working_blocks = 0;

	if (!frames || first_block == HEALTHY_BLOCKS)
		return usual;
	find_shares(&usual, scene, healthy, members, first_block);
	for (size_t block = 0; block < HEALTHY_BLOCKS; block++) {
		size_t wakeups = 0;

		array_each(tid, members)
			wakeups += add_samples(&usual, scene->lookback, *tid,
					       healthy_block(healthy, block), 1.0 / frames);
		working_blocks += 4 * wakeups >= healthy->block_frames;
	}
	usual.works_per_frame = working_blocks > (first_block == 0);
	usual.known = arrlen(members) > 1 || is_in_sight(&usual, healthy);
	return usual;
}

/* An stb_ds array, for the caller to free. */
static int64_t *members_of(const struct lookback *lookback, struct link party, struct owner waiter)
{
	const struct past *thread;
	int64_t *members = NULL;

	if (!party.pooled)
		arrput(members, party.thread.tid);
	for (size_t at = 0; party.pooled && (thread = lookback_next_thread(lookback, &at));)
		if (same_stem(thread->identity.name, party.thread.name) &&
		    is_pooled(thread, waiter) && arrlen(members) < MAX_MEMBERS)
			arrput(members, thread->identity.tid);
	return members;
}

static void usual_free(struct usual *usual)
{
	shares_free(&usual->shares);
	hmfree(usual->samples);
}

const struct usual *baseline_of(struct baseline *baseline, struct scene *scene,
				const struct healthy_stretch *healthy, struct link party,
				struct owner waiter)
{
	int64_t *members;

	array_each(usual, baseline->threads)
		if (same_party(&usual->party, &party))
			return usual;
	if (arrlen(baseline->threads) == MAX_THREADS) {
		usual_free(&arrlast(baseline->threads));
		(void)arrpop(baseline->threads);
	}
	members = members_of(scene->lookback, party, waiter);
	arrput(baseline->threads, usual_of(scene, healthy, party, members));
	arrfree(members);
	return &arrlast(baseline->threads);
}

void baseline_free(struct baseline *baseline)
{
	array_each(usual, baseline->threads)
		usual_free(usual);
	arrfree(baseline->threads);
}
