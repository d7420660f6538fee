#include "analysis/causes/baseline.h"

enum { MAX_THREADS = 64, BRIEF_FRAMES = 30 };

static int shortest_first(const void *left, const void *right)
{
	return ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

static int64_t duration_in(const struct shares *shares, const struct link *link)
{
	const struct share *share = shares_find(shares, link);

	return share ? share->link.duration_ns : 0;
}

/* The median of the blocks, so that neither start-up nor the onset of a fault counts. */
static int64_t median_of(const struct shares *blocks, const struct link *link)
{
	int64_t durations_ns[HEALTHY_BLOCKS];

	for (size_t i = 0; i < HEALTHY_BLOCKS; i++)
		durations_ns[i] = duration_in(&blocks[i], link);
	qsort(durations_ns, HEALTHY_BLOCKS, sizeof(*durations_ns), shortest_first);
	return durations_ns[HEALTHY_BLOCKS / 2];
}

static void find_shares(struct usual *usual, struct scene *scene,
			const struct healthy_stretch *healthy)
{
	struct link unseen = link_of(LINK_UNKNOWN, NO_OWNER);
	struct shares blocks[HEALTHY_BLOCKS] = { 0 };

	for (size_t i = 0; i < HEALTHY_BLOCKS; i++)
		account_for(scene, usual->tid,
			    (struct range){ healthy->edges_ns[i], healthy->edges_ns[i + 1] },
			    &blocks[i]);
	for (size_t i = 0; i < HEALTHY_BLOCKS; i++)
		array_each(share, blocks[i].list)
			if (!shares_find(&usual->shares, &share->link))
				shares_add(&usual->shares, &share->link, *share->ranges,
					   median_of(blocks, &share->link) / healthy->block_frames);
	unseen.doubt = DOUBT_UNSEEN;
	usual->known = 4 * median_of(blocks, &unseen) < healthy->edges_ns[1] - healthy->edges_ns[0];
	for (size_t i = 0; i < HEALTHY_BLOCKS; i++)
		shares_free(&blocks[i]);
}

static bool is_woken_for_work(const struct segment *segment)
{
	return thread_state_is_asleep(segment->state) && segment->woken &&
	       (segment->completion.kind == COMPLETED_FRAME ||
		(segment->context == IRQ_CONTEXT_NONE && segment->tid > 0));
}

static struct usual usual_of(struct scene *scene, const struct healthy_stretch *healthy,
			     int64_t tid)
{
	const struct past *thread = lookback_find(scene->lookback, PAST_THREAD, tid);
	const struct past *samples = lookback_find(scene->lookback, PAST_SAMPLES, tid);
	struct range range = { healthy->edges_ns[0], healthy->edges_ns[HEALTHY_BLOCKS] };
	uint32_t frames = HEALTHY_BLOCKS * healthy->block_frames, wakeups = 0;
	struct usual usual = { tid, .brief = frames < BRIEF_FRAMES };

	if (!frames)
		return usual;
	find_shares(&usual, scene, healthy);
	past_each(segment, thread, range)
		wakeups += is_woken_for_work(segment);
	usual.works_per_frame = 4 * wakeups >= frames;
	past_each(sample, samples, range) {
		double sum = hmget(usual.samples, sample->stack) + 1.0 / frames;

		hmput(usual.samples, sample->stack, sum);
	}
	return usual;
}

const struct usual *baseline_of(struct baseline *baseline, struct scene *scene,
				const struct healthy_stretch *healthy, int64_t tid)
{
	array_each(usual, baseline->threads)
		if (usual->tid == tid)
			return usual;
	if (arrlen(baseline->threads) == MAX_THREADS) {
		shares_free(&arrlast(baseline->threads).shares);
		hmfree(arrlast(baseline->threads).samples);
		(void)arrpop(baseline->threads);
	}
	arrput(baseline->threads, usual_of(scene, healthy, tid));
	return &arrlast(baseline->threads);
}

void baseline_free(struct baseline *baseline)
{
	array_each(usual, baseline->threads) {
		shares_free(&usual->shares);
		hmfree(usual->samples);
	}
	arrfree(baseline->threads);
}
