#include <math.h>

#include "analysis/chains.h"
#include "analysis/eviction.h"
#include "analysis/histogram.h"

/* A task may be delivered before the one it waited for, so chains are walked this much later. */
enum { WALK_DELAY = 4096, RECENT_TASKS = 32768 };
enum { MAX_STAGES = 128, MAX_PATHS = 256, FEWEST_FOR_A_PERIOD = 4 };

/* An engine that is simply kept busy sets the period itself, and runs about as long. */
#define OVERRUN_MARGIN 1.1

struct recent_task {
	uint64_t id;
	uint64_t awaited_id; /* equals `id` if a later stage waited for this task */
	uint64_t blocker_id;
	const struct engine *engine;
	int64_t submit_ns;
	int64_t ready_ns; /* submitted, with every fence signalled */
	int64_t begin_ns;
	int64_t end_ns;
};

struct stage_sums {
	const struct engine *engine;
	struct histogram queue;
	struct histogram run;
	int64_t longest_ns; /* when its longest run began */
	uint64_t blamed;    /* for a missed deadline */
	int64_t worst_latency_ns;
	int64_t worst_ns;
};

struct path_sums {
	struct stage_sums *stages;
	uint64_t count;
	uint64_t last_use;
	int64_t first_ns;
	int64_t last_ns;
	struct histogram latency;
};

struct chain {
	size_t count;
	bool cut;				     /* its first stages are missing */
	const struct recent_task *tasks[MAX_STAGES]; /* last stage first */
};

static struct recent_task *slot_of(const struct chains *chains, uint64_t id)
{
	return &chains->recent[id % RECENT_TASKS];
}

static bool chain_has(const struct chain *chain, const struct engine *engine)
{
	for (size_t i = 0; i < chain->count; i++)
		if (chain->tasks[i]->engine == engine)
			return true;
	return false;
}

/* An engine that comes again belongs to the previous frame. */
static void walk_back(const struct chains *chains, uint64_t id, struct chain *chain)
{
	chain->count = 0;
	chain->cut = false;
	while (id) {
		const struct recent_task *task = slot_of(chains, id);

		if (task->id < id || (task->id == id && chain_has(chain, task->engine)))
			return;
		chain->cut = task->id > id || chain->count == MAX_STAGES;
		if (chain->cut)
			return;
		chain->tasks[chain->count++] = task;
		id = task->blocker_id;
	}
}

static const struct recent_task *stage_of(const struct chain *chain, size_t stage)
{
	return chain->tasks[chain->count - 1 - stage];
}

static bool follows(const struct chain *chain, const struct path_sums *path)
{
	if (chain->count != arrlenu(path->stages))
		return false;
	for (size_t i = 0; i < chain->count; i++)
		if (path->stages[i].engine != stage_of(chain, i)->engine)
			return false;
	return true;
}

static void free_path(struct path_sums *path)
{
	histogram_free(&path->latency);
	array_each(stage, path->stages) {
		histogram_free(&stage->queue);
		histogram_free(&stage->run);
	}
	arrfree(path->stages);
}

static void make_room(struct chains *chains)
{
	struct candidate *candidates = NULL;

	array_each(path, chains->sums)
		arrput(candidates,
		       ((struct candidate){ path - chains->sums, path->count, path->last_use }));
	choose_evicted(candidates);
	array_each(evicted, candidates) {
		chains->unlisted += chains->sums[evicted->index].count;
		free_path(&chains->sums[evicted->index]);
		arrdel(chains->sums, evicted->index);
	}
	arrfree(candidates);
}

static struct path_sums *path_of(struct chains *chains, const struct chain *chain)
{
	struct path_sums added = { 0 };

	array_each(path, chains->sums)
		if (follows(chain, path))
			return path;
	if (arrlen(chains->sums) == MAX_PATHS)
		make_room(chains);
	for (size_t i = 0; i < chain->count; i++)
		arrput(added.stages, (struct stage_sums){ stage_of(chain, i)->engine });
	arrput(chains->sums, added);
	return &arrlast(chains->sums);
}

/* The stage that took longest is blamed for a missed deadline. */
static void blame(struct path_sums *path, const struct chain *chain, int64_t latency_ns)
{
	struct stage_sums *slowest = NULL;
	int64_t longest_ns = -1, begin_ns = 0;

	for (size_t i = 0; i < chain->count; i++) {
		const struct recent_task *task = stage_of(chain, i);
		int64_t own_ns = MAX(time_between(task->ready_ns, task->end_ns),
				     time_between(task->begin_ns, task->end_ns));

		if (own_ns > longest_ns) {
			longest_ns = own_ns;
			begin_ns = task->begin_ns;
			slowest = &path->stages[i];
		}
	}
	if (!slowest)
		return;
	slowest->blamed++;
	if (latency_ns > slowest->worst_latency_ns) {
		slowest->worst_latency_ns = latency_ns;
		slowest->worst_ns = begin_ns;
	}
}

static void add_chain(struct chains *chains, const struct chain *chain, const struct period *period)
{
	struct path_sums *path = path_of(chains, chain);
	int64_t end_ns = chain->tasks[0]->end_ns;
	int64_t latency_ns = time_between(stage_of(chain, 0)->submit_ns, end_ns);

	path->last_use = ++chains->walked;
	path->first_ns = path->count ? MIN(path->first_ns, end_ns) : end_ns;
	path->last_ns = path->count++ ? MAX(path->last_ns, end_ns) : end_ns;
	histogram_add(&path->latency, latency_ns);
	for (size_t i = 0; i < chain->count; i++) {
		const struct recent_task *task = stage_of(chain, i);
		int64_t run_ns = time_between(task->begin_ns, task->end_ns);
		struct stage_sums *stage = &path->stages[i];

		if (run_ns >= stage->run.max)
			stage->longest_ns = task->begin_ns;
		histogram_add(&stage->run, run_ns);
		histogram_add(&stage->queue, time_between(task->ready_ns, task->begin_ns));
	}
	if (period->deadline_ns && latency_ns > period->deadline_ns)
		blame(path, chain, latency_ns);
}

static void walk_pending(struct chains *chains, size_t count, const struct period *period)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t id = chains->pending[i];
		struct chain chain;

		if (slot_of(chains, id)->awaited_id == id)
			continue;
		walk_back(chains, id, &chain);
		/* What is left of it might name the wrong stage as the limit. */
		if (chain.cut)
			chains->cut++;
		else if (chain.count > 1)
			add_chain(chains, &chain, period);
	}
	if (count)
		arrdeln(chains->pending, 0, count);
}

/* The fence that came last. One whose time is unknown may have, and leaves `ready` unknown. */
static const struct task_wait *last_wait(const struct task *task)
{
	const struct task_wait *last = NULL;

	for (const struct task_wait *wait = task->waits; wait < task->waits + task->wait_count;
	     wait++) {
		if (wait->task_id && wait->signalled_ns == TIME_UNKNOWN)
			return wait;
		if (!last || wait->signalled_ns > last->signalled_ns)
			last = wait;
	}
	return last;
}

static void remember(struct chains *chains, const struct task *task)
{
	const struct task_wait *wait = last_wait(task);
	struct recent_task *slot;

	if (!task->has_fence && !wait)
		return;
	if (!chains->recent)
		chains->recent = xcalloc(RECENT_TASKS, sizeof(*chains->recent));
	slot = slot_of(chains, task->id);
	*slot = (struct recent_task){
		.id = task->id,
		.awaited_id = slot->awaited_id,
		.engine = task->engine,
		.submit_ns = task->submit_ns,
		.ready_ns = task->submit_ns,
		.begin_ns = task->begin_ns,
		.end_ns = task->end_ns,
	};
	if (!wait)
		return;
	if (wait->signalled_ns != TIME_UNKNOWN && wait->signalled_ns < task->submit_ns)
		return;
	slot->ready_ns = wait->signalled_ns;
	slot->blocker_id = wait->task_id;
	if (!wait->task_id || wait->engine == task->engine)
		return;
	slot_of(chains, wait->task_id)->awaited_id = wait->task_id;
	if (task->state == TASK_COMPLETE)
		arrput(chains->pending, task->id);
}

/* Tasks that wait for nothing age the others too, so the delay is measured in task ids. */
void chains_add(struct chains *chains, const struct task *task, const struct period *period)
{
	size_t due = 0;

	remember(chains, task);
	if (!arrlen(chains->pending) || chains->pending[0] + 2 * WALK_DELAY > task->id)
		return;
	while (due < arrlenu(chains->pending) && chains->pending[due] + WALK_DELAY <= task->id)
		due++;
	walk_pending(chains, due, period);
}

static struct report_path summarise(const struct path_sums *path, const struct period *period)
{
	struct report_path result = { .count = path->count, .period_ns = NAN };
	double longest_ns = -1;

	result.latency = histogram_stats(&path->latency);
	if (path->count >= FEWEST_FOR_A_PERIOD)
		result.period_ns =
			round((double)(path->last_ns - path->first_ns) / (path->count - 1));
	array_each(sums, path->stages) {
		struct report_stage stage = { sums->engine, histogram_stats(&sums->queue),
					      histogram_stats(&sums->run), sums->blamed,
					      sums->worst_ns };

		if (!period->deadline_ns) {
			stage.late = histogram_count_above(&sums->run,
							   OVERRUN_MARGIN * result.period_ns *
								   sums->engine->capacity);
			stage.worst_ns = sums->longest_ns;
		}
		if (stage.run.mean > longest_ns) {
			longest_ns = stage.run.mean;
			result.limit = stage.engine;
		}
		arrput(result.stages, stage);
	}
	return result;
}

/* The edges of a capture cut a chain or two short. */
static bool is_stray(const struct path_sums *path, uint64_t most)
{
	array_each(stage, path->stages)
		if (stage->blamed)
			return false;
	return path->count < FEWEST_FOR_A_PERIOD && most >= 4 * FEWEST_FOR_A_PERIOD * path->count;
}

void chains_report(struct chains *chains, const struct period *period, struct report *report)
{
	uint64_t most = 0;

	walk_pending(chains, arrlenu(chains->pending), period);
	array_each(path, chains->sums)
		most = MAX(most, path->count);
	array_each(path, chains->sums)
		if (!is_stray(path, most))
			arrput(report->paths, summarise(path, period));
	if (chains->cut)
		report_add_loss(
			report, NULL, chains->cut,
			"chains of tasks were left out of the critical paths: they pass more "
			"than %d engines, or reach back more than %d tasks",
			MAX_STAGES, RECENT_TASKS - 2 * WALK_DELAY);
	if (chains->unlisted)
		report_add_loss(
			report, NULL, chains->unlisted,
			"chains of tasks are not listed: of more than %d critical paths, the "
			"rarest are left out",
			MAX_PATHS);
}

void chains_restart(struct chains *chains)
{
	array_each(path, chains->sums)
		free_path(path);
	arrfree(chains->sums);
	chains->cut = chains->unlisted = 0;
}

void chains_free(struct chains *chains)
{
	chains_restart(chains);
	arrfree(chains->pending);
	free(chains->recent);
}
