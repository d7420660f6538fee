#include "analysis/causes/walk.h"
#include "analysis/causes/culprit_element.h"
#include "analysis/causes/disks.h"
#include "analysis/causes/hotspot.h"

/* A second share is worth telling with this much of the first one's excess. */
#define RUNNER_UP_SHARE 0.6
/* With no healthy frames to go by, a thread that has this much to do may be too slow. */
#define FULL_LOAD 0.75

/* An excess of this much of a thread's time means nothing. */
#define NOISE 0.03

enum { MAX_STEPS = 100000, AMPLE_SAMPLES = 50 };

/* One thread's part in the walk. */
struct step {
	struct owner thread;
	struct shares shares;
	const struct usual *usual; /* NULL if it does not apply */
	int64_t covered_ns;
	double frames; /* that the thread's time here stands for */
};

/* The shares of one party. */
struct verdict {
	struct link link; /* as the heaviest of them has it, with the times of all */
	int64_t excess_ns;
};

static int64_t usual_ns(const struct step *step, const struct share *share)
{
	const struct share *usual =
		step->usual ? shares_find(&step->usual->shares, &share->link) : NULL;

	return usual ? (int64_t)(usual->link.duration_ns * step->frames) : 0;
}

static int64_t excess_ns(const struct step *step, const struct share *share)
{
	return MAX(share->link.duration_ns - usual_ns(step, share), 0);
}

static struct verdict verdict_on(const struct step *step, const struct link *party)
{
	int64_t duration_ns = 0, all_usual_ns = 0, most_ns = 0;
	struct verdict verdict = { *party };

	array_each(share, step->shares.list) {
		if (!same_party(&share->link, party))
			continue;
		duration_ns += share->link.duration_ns;
		all_usual_ns += usual_ns(step, share);
		verdict.excess_ns += excess_ns(step, share);
		if (excess_ns(step, share) > most_ns) {
			verdict.link = share->link;
			most_ns = excess_ns(step, share);
		}
	}
	verdict.link.duration_ns = duration_ns;
	if (step->usual && (!step->usual->brief || all_usual_ns < duration_ns / 10))
		verdict.link.usual_ns = all_usual_ns;
	return verdict;
}

/* The kind comes first, so that a load is found although many threads make it up. */
static struct verdict judge(const struct step *step, enum link_kind except, int64_t *kind_ns)
{
	struct verdict best = { link_of(LINK_UNKNOWN, step->thread) };
	int64_t by_kind_ns[LINK_KINDS] = { 0 };
	enum link_kind kind = LINK_UNKNOWN;

	array_each(share, step->shares.list)
		if (share->link.kind != except)
			by_kind_ns[share->link.kind] += excess_ns(step, share);
	for (enum link_kind other = 0; other < LINK_KINDS; other++)
		if (by_kind_ns[other] > by_kind_ns[kind])
			kind = other;
	*kind_ns = by_kind_ns[kind];
	array_each(share, step->shares.list) {
		struct verdict verdict = share->link.kind == kind ? verdict_on(step, &share->link)
								  : (struct verdict){ 0 };

		if (verdict.excess_ns > best.excess_ns)
			best = verdict;
	}
	return best;
}

static int earliest_first(const void *left, const void *right)
{
	return ORDER(((const struct range *)left)->begin_ns,
		     ((const struct range *)right)->begin_ns);
}

/* An stb_ds array, for the caller to free. */
static struct range *ranges_of(const struct step *step, const struct link *party)
{
	struct range *ranges = NULL;

	array_each(share, step->shares.list)
		if (same_party(&share->link, party) && excess_ns(step, share))
			array_each(range, share->ranges)
				arrput(ranges, *range);
	array_sort(ranges, earliest_first);
	return ranges;
}

/* A thread that does not work frame by frame, such as a lock's holder, has no usual time. */
static struct step step_into(struct walker *walker, struct owner thread, const struct range *ranges,
			     const struct chain *chain)
{
	struct step step = { lookback_thread(walker->scene.lookback, thread.tid) };

	step.thread.name = step.thread.name ?: thread.name;
	array_each(range, ranges) {
		account_for(&walker->scene, thread.tid, *range, &step.shares);
		step.covered_ns += range_length(*range);
	}
	step.frames = chain->frames * step.covered_ns / MAX(chain->end_ns - chain->begin_ns, 1);
	step.usual =
		baseline_of(walker->baseline, &walker->scene, &walker->pace->healthy, thread.tid);
	if (!step.usual->known || (chain->count && !step.usual->works_per_frame))
		step.usual = NULL;
	return step;
}

/* Few samples fall into one gap, so those since the trouble began are used if they are as good. */
static void find_code(const struct walker *walker, const struct step *step,
		      const struct range *ranges, const struct chain *chain, struct link *cause)
{
	struct range window = { chain->begin_ns, chain->end_ns };
	struct range trouble = { MAX(walker->pace->troubled_since_ns, window.end_ns - 2 * NS_PER_S),
				 window.end_ns };

	if (cause->kind == LINK_PREEMPTED)
		hotspot_find(&walker->scene, ranges, arrlenu(ranges), NULL, 0, cause);
	else if (2 * step->frames > chain->frames && trouble.begin_ns < window.begin_ns &&
		 hotspot_sample_count(&walker->scene, cause->thread.tid, window) < AMPLE_SAMPLES)
		hotspot_find(&walker->scene, &trouble, 1, step->usual,
			     pace_frames_in(walker->pace, trouble), cause);
	else
		hotspot_find(&walker->scene, ranges, arrlenu(ranges), step->usual, step->frames,
			     cause);
}

static void add_wait(const struct walker *walker, const struct step *step, struct link link,
		     struct chain *chain)
{
	struct link *wait = &chain->links[chain->count++];

	*wait = link_of(LINK_WAIT, step->thread);
	wait->duration_ns = link.duration_ns;
	wait->usual_ns = link.usual_ns;
	wait->detail = link.kind == LINK_WAIT ? link.detail : NULL;
	wait->stack = link.stack;
	wait->element = link.element;
	wait->place = place_of_sleep(walker->scene.rules, link.stack);
}

/* A thread that waits for the journal or for writeback waits for the disk itself. */
static void skip_io_workers(struct link *link, struct chain *chain)
{
	while (chain->count && writes_for_others(link->thread)) {
		struct link wait = chain->links[--chain->count];

		wait.kind = link->kind;
		wait.resource = link->resource;
		wait.detail = link->detail;
		*link = wait;
	}
}

static void add_cause(const struct walker *walker, const struct step *step,
		      const struct range *ranges, struct link link, struct chain *chain)
{
	const struct scene *scene = &walker->scene;
	struct range window = { chain->begin_ns, chain->end_ns };
	struct link *cause;

	if (link.kind == LINK_UNKNOWN || link.thread.tid == step->thread.tid) {
		link.thread = step->thread;
		link.place = place_of_sleep(scene->rules, link.stack);
	} else {
		add_wait(walker, step, link, chain);
		link.stack = NULL;
		link.element = NULL;
	}
	if (link.kind == LINK_STORAGE) {
		link.resource =
			link.resource ?: disk_used_by(scene->lookback, step->thread.tid, window);
		skip_io_workers(&link, chain);
	}
	cause = &chain->links[chain->count++];
	*cause = link;
	if (link.kind == LINK_CPU || link.kind == LINK_PREEMPTED)
		find_code(walker, step, ranges, chain, cause);
	if (cause->resource && (link.kind == LINK_STORAGE || link.kind == LINK_MEMORY))
		chain->rival = rival_for_disk(scene->lookback, cause->resource, chain);
	if (link.kind == LINK_ENGINE)
		chain->rival = rival_for_engine(scene->tasks, link.resource, step->thread, window);
}

/* With no healthy frames, all that is known is whether the thread had time to spare. */
static int64_t overrun_ns(const struct walker *walker, const struct step *step,
			  const struct chain *chain, int64_t excess_ns)
{
	int64_t busy_ns = chain->end_ns - chain->begin_ns - step->shares.idle_ns;

	return step->usual || busy_ns >= FULL_LOAD * chain->frames * walker->pace->period_ns
		       ? excess_ns
		       : 0;
}

/* Adds the step's link, and for a wait returns where to go on. */
static struct range *take_step(struct walker *walker, struct step *step, struct owner *next,
			       struct overrun *overrun, struct chain *chain)
{
	int64_t kind_ns, second_ns;
	struct verdict verdict = judge(step, LINK_KINDS, &kind_ns), second;
	struct range *ranges;

	if (!chain->count) {
		overrun->first_ns = overrun->least_ns = overrun_ns(walker, step, chain, kind_ns);
		chain->against_healthy = step->usual;
	}
	overrun->least_ns = MIN(overrun->least_ns, kind_ns);
	/* Its usual work has merely come to stand in the way. */
	if (step->usual && kind_ns <= NOISE * step->covered_ns) {
		step->usual = NULL;
		verdict = judge(step, LINK_KINDS, &kind_ns);
	}
	ranges = ranges_of(step, &verdict.link);
	verdict.link.element = culprit_element(walker->scene.lookback, step->thread.tid, ranges,
					       chain, step->usual ? &walker->pace->healthy : NULL);
	if (verdict.link.kind == LINK_WAIT && chain->count + 2 < CHAIN_MAX_LINKS) {
		add_wait(walker, step, verdict.link, chain);
		*next = verdict.link.thread;
		return ranges;
	}
	if (!kind_ns || verdict.link.kind == LINK_WAIT) {
		verdict.link.kind = LINK_UNKNOWN;
		verdict.link.doubt = kind_ns ? DOUBT_TOO_DEEP : DOUBT_NOTHING_UNUSUAL;
	}
	second = judge(step, verdict.link.kind, &second_ns);
	if (second.excess_ns >= RUNNER_UP_SHARE * verdict.excess_ns)
		chain->runner_up = second.link;
	add_cause(walker, step, ranges, verdict.link, chain);
	arrfree(ranges);
	return NULL;
}

struct overrun walk(struct walker *walker, struct owner thread, struct range window,
		    struct chain *chain)
{
	struct range *ranges = NULL;
	struct overrun overrun = { 0 };

	window.begin_ns = MAX(window.begin_ns, window.end_ns - CHAIN_MAX_WINDOW_NS);
	*chain = (struct chain){ .begin_ns = window.begin_ns,
				 .end_ns = window.end_ns,
				 .frames = pace_frames_in(walker->pace, window),
				 .overloaded = pace_is_overloaded(walker->pace),
				 .evidence = walker->scene.lookback->evidence };
	walker->scene.steps_left = MAX_STEPS;
	arrput(ranges, window);
	while (ranges) {
		struct step step = step_into(walker, thread, ranges, chain);

		arrfree(ranges);
		ranges = take_step(walker, &step, &thread, &overrun, chain);
		shares_free(&step.shares);
	}
	return overrun;
}
