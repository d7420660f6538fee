#include <math.h>

#include "analysis/critical_paths.h"
#include "analysis/eviction.h"
#include "analysis/histogram.h"

/* A task may be delivered before the one it waited for, so paths are walked this much later. */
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

struct pass {
	size_t count;
	bool cut;				     /* its first stages are missing */
	const struct recent_task *tasks[MAX_STAGES]; /* last stage first */
};

static struct recent_task *slot_of(const struct critical_paths *paths, uint64_t id)
{
	return &paths->recent[id % RECENT_TASKS];
}

static bool pass_has(const struct pass *pass, const struct engine *engine)
{
	for (size_t i = 0; i < pass->count; i++)
		if (pass->tasks[i]->engine == engine)
			return true;
	return false;
}

/* An engine that comes again belongs to the previous frame. */
static void walk_back(const struct critical_paths *paths, uint64_t id, struct pass *pass)
{
	pass->count = 0;
	pass->cut = false;
	while (id) {
		const struct recent_task *task = slot_of(paths, id);

		if (task->id < id || (task->id == id && pass_has(pass, task->engine)))
			return;
		pass->cut = task->id > id || pass->count == MAX_STAGES;
		if (pass->cut)
			return;
		pass->tasks[pass->count++] = task;
		id = task->blocker_id;
	}
}

static const struct recent_task *stage_of(const struct pass *pass, size_t stage)
{
	return pass->tasks[pass->count - 1 - stage];
}

static bool follows(const struct pass *pass, const struct path_sums *path)
{
	if (pass->count != arrlenu(path->stages))
		return false;
	for (size_t i = 0; i < pass->count; i++)
		if (path->stages[i].engine != stage_of(pass, i)->engine)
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

static void make_room(struct critical_paths *paths)
{
	struct candidate *candidates = NULL;

	array_each(path, paths->sums)
		arrput(candidates,
		       ((struct candidate){ path - paths->sums, path->count, path->last_use }));
	choose_evicted(candidates);
	array_each(evicted, candidates) {
		paths->unlisted += paths->sums[evicted->index].count;
		free_path(&paths->sums[evicted->index]);
		arrdel(paths->sums, evicted->index);
	}
	arrfree(candidates);
}

static struct path_sums *path_of(struct critical_paths *paths, const struct pass *pass)
{
	struct path_sums added = { 0 };

	array_each(path, paths->sums)
		if (follows(pass, path))
			return path;
	if (arrlen(paths->sums) == MAX_PATHS)
		make_room(paths);
	for (size_t i = 0; i < pass->count; i++)
		arrput(added.stages, (struct stage_sums){ stage_of(pass, i)->engine });
	arrput(paths->sums, added);
	return &arrlast(paths->sums);
}

/* The stage that took longest is blamed for a missed deadline. */
static void blame(struct path_sums *path, const struct pass *pass, int64_t latency_ns)
{
	struct stage_sums *slowest = NULL;
	int64_t longest_ns = -1, begin_ns = 0;

	for (size_t i = 0; i < pass->count; i++) {
		const struct recent_task *task = stage_of(pass, i);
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

static void add_pass(struct critical_paths *paths, const struct pass *pass,
		     const struct period *period)
{
	struct path_sums *path = path_of(paths, pass);
	int64_t end_ns = pass->tasks[0]->end_ns;
	int64_t latency_ns = time_between(stage_of(pass, 0)->submit_ns, end_ns);

	path->last_use = ++paths->walked;
	path->first_ns = path->count ? MIN(path->first_ns, end_ns) : end_ns;
	path->last_ns = path->count++ ? MAX(path->last_ns, end_ns) : end_ns;
	histogram_add(&path->latency, latency_ns);
	for (size_t i = 0; i < pass->count; i++) {
		const struct recent_task *task = stage_of(pass, i);
		int64_t run_ns = time_between(task->begin_ns, task->end_ns);
		struct stage_sums *stage = &path->stages[i];

		if (run_ns >= stage->run.max)
			stage->longest_ns = task->begin_ns;
		histogram_add(&stage->run, run_ns);
		histogram_add(&stage->queue, time_between(task->ready_ns, task->begin_ns));
	}
	if (period->deadline_ns && latency_ns > period->deadline_ns)
		blame(path, pass, latency_ns);
}

static void walk_pending(struct critical_paths *paths, size_t count, const struct period *period)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t id = paths->pending[i];
		struct pass pass;

		if (slot_of(paths, id)->awaited_id == id)
			continue;
		walk_back(paths, id, &pass);
		/* What is left of it might name the wrong stage as the limit. */
		if (pass.cut)
			paths->cut++;
		else if (pass.count > 1)
			add_pass(paths, &pass, period);
	}
	if (count)
		arrdeln(paths->pending, 0, count);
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

static void remember(struct critical_paths *paths, const struct task *task)
{
	const struct task_wait *wait = last_wait(task);
	struct recent_task *slot;

	if (!task->has_fence && !wait)
		return;
	if (!paths->recent)
		paths->recent = xcalloc(RECENT_TASKS, sizeof(*paths->recent));
	slot = slot_of(paths, task->id);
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
	slot_of(paths, wait->task_id)->awaited_id = wait->task_id;
	if (task->state == TASK_COMPLETE)
		arrput(paths->pending, task->id);
}

/* Tasks that wait for nothing age the others too, so the delay is measured in task ids. */
void critical_paths_add(struct critical_paths *paths, const struct task *task,
			const struct period *period)
{
	size_t due = 0;

	remember(paths, task);
	if (!arrlen(paths->pending) || paths->pending[0] + 2 * WALK_DELAY > task->id)
		return;
	while (due < arrlenu(paths->pending) && paths->pending[due] + WALK_DELAY <= task->id)
		due++;
	walk_pending(paths, due, period);
}

static bool stays_in_one_device(const struct path_sums *path)
{
	array_each(stage, path->stages)
		if (!engines_are_one(stage->engine, path->stages->engine))
			return false;
	return true;
}

static struct report_path summarise(const struct path_sums *path, const struct period *period)
{
	struct report_path result = { .count = path->count, .period_ns = NAN };
	double longest_ns = -1;

	result.latency = histogram_stats(&path->latency);
	result.internal = stays_in_one_device(path);
	if (path->count >= FEWEST_FOR_A_PERIOD)
		result.period_ns =
			round((double)(path->last_ns - path->first_ns) / (path->count - 1));
	array_each(sums, path->stages) {
		struct report_stage stage = { sums->engine, histogram_stats(&sums->queue),
					      histogram_stats(&sums->run), sums->blamed,
					      sums->worst_ns };

		if (!period->deadline_ns && !result.internal) {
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

/* The edges of a capture cut a pass or two short. */
static bool is_stray(const struct path_sums *path, uint64_t most)
{
	array_each(stage, path->stages)
		if (stage->blamed)
			return false;
	return path->count < FEWEST_FOR_A_PERIOD && most >= 4 * FEWEST_FOR_A_PERIOD * path->count;
}

void critical_paths_report(struct critical_paths *paths, const struct period *period,
			   struct report *report)
{
	uint64_t most = 0;

	walk_pending(paths, arrlenu(paths->pending), period);
	array_each(path, paths->sums)
		most = MAX(most, path->count);
	array_each(path, paths->sums)
		if (!is_stray(path, most))
			arrput(report->paths, summarise(path, period));
	if (paths->cut)
		report_add_loss(
			report, NULL, paths->cut,
			"chains of tasks were left out of the critical paths: they pass more "
			"than %d engines, or reach back more than %d tasks",
			MAX_STAGES, RECENT_TASKS - 2 * WALK_DELAY);
	if (paths->unlisted)
		report_add_loss(
			report, NULL, paths->unlisted,
			"chains of tasks are not listed: of more than %d critical paths, the "
			"rarest are left out",
			MAX_PATHS);
}

void critical_paths_restart(struct critical_paths *paths)
{
	array_each(path, paths->sums)
		free_path(path);
	arrfree(paths->sums);
	paths->cut = paths->unlisted = 0;
}

void critical_paths_free(struct critical_paths *paths)
{
	critical_paths_restart(paths);
	arrfree(paths->pending);
	free(paths->recent);
}
