#include "analysis/causes/walk.h"
#include "analysis/causes/culprit_element.h"
#include "analysis/causes/disks.h"
#include "analysis/causes/hotspot.h"
#include "analysis/causes/verdict.h"

/* A second share is worth telling with this much of the first one's excess. */
#define RUNNER_UP_SHARE 0.6
/* With no healthy frames to go by, a thread that has this much to do may be too slow. */
#define FULL_LOAD 0.75
/* One that waits for work less than this has no time to spare. */
#define SPARE 0.05
/* An excess of this much of a thread's time means nothing. */
#define NOISE 0.03

enum { MAX_STEPS = 100000, AMPLE_SAMPLES = 50, MANY_SLEEPS = 8 };

static void join_nearest(struct link_stretch *stretches, size_t count)
{
	size_t nearest = 1;

	for (size_t i = 2; i < count; i++)
		if (stretches[i].begin_ns - stretches[i - 1].end_ns <
		    stretches[nearest].begin_ns - stretches[nearest - 1].end_ns)
			nearest = i;
	stretches[nearest - 1].end_ns =
		MAX(stretches[nearest - 1].end_ns, stretches[nearest].end_ns);
	memmove(&stretches[nearest], &stretches[nearest + 1],
		(count - nearest - 1) * sizeof(*stretches));
}

static void set_stretches(struct link *link, const struct stretch *stretches)
{
	struct link_stretch kept[LINK_MAX_STRETCHES + 1];
	size_t count = 0;

	array_each(stretch, stretches) {
		kept[count++] =
			(struct link_stretch){ stretch->time.begin_ns, stretch->time.end_ns };
		if (count > LINK_MAX_STRETCHES ||
		    (count > 1 && kept[count - 1].begin_ns <= kept[count - 2].end_ns))
			join_nearest(kept, count--);
	}
	memcpy(link->stretches, kept, count * sizeof(*kept));
	link->stretch_count = count;
}

/* A thread that does not work frame by frame, such as a lock's holder, has no usual time. */
static struct step step_into(struct walker *walker, struct link wait,
			     const struct stretch *stretches, const struct chain *chain)
{
	struct step step = { lookback_thread(walker->scene.lookback, wait.thread.tid) };

	step.thread.name = step.thread.name ?: wait.thread.name;
	array_each(stretch, stretches) {
		account_for(&walker->scene, stretch->tid, stretch->time, &step.shares);
		step.covered_ns += range_length(stretch->time);
	}
	step.frames = chain->frames * step.covered_ns / MAX(chain->end_ns - chain->begin_ns, 1);
	step.usual = baseline_of(walker->baseline, &walker->scene, &walker->pace->healthy, wait,
				 chain->count ? chain_cause(chain)->thread : NO_OWNER);
	if (!step.usual->known || (chain->count && !step.usual->works_per_frame))
		step.usual = NULL;
	return step;
}

/* Few samples fall into one gap, so those since the trouble began are used if they are as good. */
static void find_code(const struct walker *walker, const struct step *step,
		      const struct stretch *stretches, const struct chain *chain,
		      struct link *cause)
{
	struct range window = { chain->begin_ns, chain->end_ns };
	struct stretch trouble = { { pace_trouble_begin(walker->pace, window.end_ns),
				     window.end_ns },
				   cause->thread.tid };

	if (cause->kind == LINK_PREEMPTED)
		hotspot_find(&walker->scene, stretches, arrlenu(stretches), NULL, 0, cause);
	else if (2 * step->frames > chain->frames && trouble.time.begin_ns < window.begin_ns &&
		 !cause->has_namesakes &&
		 hotspot_sample_count(&walker->scene, trouble.tid, window) < AMPLE_SAMPLES)
		hotspot_find(&walker->scene, &trouble, 1, step->usual,
			     pace_frames_in(walker->pace, trouble.time), cause);
	else
		hotspot_find(&walker->scene, stretches, arrlenu(stretches), step->usual,
			     step->frames, cause);
}

static void add_wait(const struct walker *walker, const struct step *step, struct link link,
		     struct chain *chain)
{
	struct link *wait = &chain->links[chain->count++];

	*wait = link_of(LINK_WAIT, step->thread);
	wait->duration_ns = link.duration_ns;
	wait->usual_ns = link.usual_ns;
	wait->detail = link.kind == LINK_WAIT ? link.detail : NULL;
	wait->doubt = link.kind == LINK_WAIT ? link.doubt : DOUBT_NONE;
	wait->stack = link.stack;
	wait->element = link.element;
	wait->stretch_count = link.stretch_count;
	memcpy(wait->stretches, link.stretches, sizeof(link.stretches));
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

/* A queue may have hidden most of a long wait. */
static bool began_earlier(const struct lookback *lookback, const struct stretch *first,
			  const struct link *link)
{
	const struct past *thread = lookback_find(lookback, PAST_THREAD, first->tid);

	past_each(segment, thread, first->time)
		if (thread_state_is_asleep(segment->state) && link->kind != LINK_UNKNOWN &&
		    first->time.begin_ns - segment->time.begin_ns > link->duration_ns / 10)
			return true;
	return false;
}

static void add_cause(const struct walker *walker, const struct step *step,
		      const struct stretch *stretches, struct link link, struct chain *chain)
{
	const struct scene *scene = &walker->scene;
	struct range window = { chain->begin_ns, chain->end_ns };
	struct link *cause;

	link.began_earlier = stretches && began_earlier(scene->lookback, stretches, &link);
	if (link.kind == LINK_SLEEP && arrlen(stretches) >= MANY_SLEEPS * MAX(step->frames, 1))
		link.doubt = link.doubt ?: DOUBT_POLLING;
	if (!link_blames_another(link.kind)) {
		if (link.kind == LINK_UNKNOWN || link.thread.tid == step->thread.tid)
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
		find_code(walker, step, stretches, chain, cause);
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

/* A wait that has not ended is most likely for the thread that has always ended it. */
static void guess_waker(const struct step *step, struct link *link, struct stretch *stretches,
			const struct chain *chain)
{
	const struct link *usual = NULL;

	array_each(share, step->usual->shares.list) {
		if (share->link.kind != LINK_WAIT || share->link.stack != link->stack ||
		    !share->link.duration_ns)
			continue;
		if (usual || share->link.has_namesakes ||
		    chain_has_thread(chain, share->link.thread.tid))
			return;
		usual = &share->link;
	}
	if (!usual)
		return;
	link->kind = LINK_WAIT;
	link->doubt = DOUBT_USUAL_WAKER;
	link->thread = usual->thread;
	array_each(stretch, stretches)
		stretch->tid = usual->thread.tid;
}

/* Adds the step's link. For a wait, sets `next` and returns where to go on. */
static struct stretch *take_step(struct walker *walker, struct step *step, struct link *next,
				 struct overrun *overrun, struct chain *chain)
{
	struct verdict verdict = verdict_on(step, LINK_KINDS), second;
	struct stretch *stretches;

	if (!chain->count) {
		overrun->first_ns = overrun->least_ns =
			overrun_ns(walker, step, chain, verdict.kind_excess_ns);
		overrun->saturated = step->shares.idle_ns + shares_total(&step->shares, LINK_WAIT) <
				     SPARE * step->covered_ns;
		chain->against_healthy = step->usual;
	}
	overrun->least_ns = MIN(overrun->least_ns, verdict.kind_excess_ns);
	/* Its usual work has merely come to stand in the way. */
	if (step->usual && verdict.kind_excess_ns <= NOISE * step->covered_ns) {
		step->usual = NULL;
		verdict = verdict_on(step, LINK_KINDS);
	}
	stretches = verdict_stretches(step, &verdict.link);
	set_stretches(&verdict.link, stretches);
	verdict.link.element = culprit_element(walker->scene.lookback, step->thread.tid, stretches,
					       chain, step->usual ? &walker->pace->healthy : NULL);
	if (verdict.link.doubt == DOUBT_ASLEEP && step->usual)
		guess_waker(step, &verdict.link, stretches, chain);
	if (verdict.link.kind == LINK_WAIT && chain->count + 2 < CHAIN_MAX_LINKS) {
		add_wait(walker, step, verdict.link, chain);
		*next = verdict.link;
		return stretches;
	}
	if (!verdict.excess_ns || verdict.link.kind == LINK_WAIT) {
		verdict.link.kind = LINK_UNKNOWN;
		verdict.link.doubt = verdict.excess_ns ? DOUBT_TOO_DEEP : DOUBT_NOTHING_UNUSUAL;
	}
	second = verdict_on(step, verdict.link.kind);
	if (second.excess_ns >= RUNNER_UP_SHARE * verdict.kind_excess_ns)
		chain->runner_up = second.link;
	add_cause(walker, step, stretches, verdict.link, chain);
	arrfree(stretches);
	return NULL;
}

struct overrun walk(struct walker *walker, struct owner thread, struct range window,
		    struct chain *chain)
{
	struct link wait = link_of(LINK_WAIT, thread);
	struct stretch *stretches = NULL;
	struct overrun overrun = { 0 };

	window.begin_ns = MAX(window.begin_ns, window.end_ns - CHAIN_MAX_WINDOW_NS);
	*chain = (struct chain){ .begin_ns = window.begin_ns,
				 .end_ns = window.end_ns,
				 .frames = pace_frames_in(walker->pace, window),
				 .overloaded = pace_is_overloaded(walker->pace),
				 .evidence = walker->scene.lookback->evidence,
				 .healthy_ns = pace_healthy_frame(walker->pace) };
	walker->scene.steps_left = MAX_STEPS;
	arrput(stretches, ((struct stretch){ window, thread.tid }));
	while (stretches) {
		struct step step = step_into(walker, wait, stretches, chain);

		arrfree(stretches);
		stretches = take_step(walker, &step, &wait, &overrun, chain);
		shares_free(&step.shares);
	}
	return overrun;
}
