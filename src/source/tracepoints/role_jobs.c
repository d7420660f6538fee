#include "source/tracepoints/role_jobs.h"

enum { MAX_JOBS = 4 * TASKS_MAX_OPEN, MAX_NAMESAKES = 8 };

/* Schedulers that share a name each number their jobs from 1. */
struct namesakes {
	struct task_key key;
	size_t count;
	struct task_key jobs[MAX_NAMESAKES]; /* oldest first */
};

static bool same_key(struct task_key a, struct task_key b)
{
	return a.space == b.space && a.number == b.number;
}

/* Task ids rise, and the tracker has long closed the older half. */
static void forget_older_half(struct jobs *jobs)
{
	uint64_t lowest = UINT64_MAX, highest = 0;

	for (ptrdiff_t i = 0; i < hmlen(jobs->by_key); i++) {
		lowest = MIN(lowest, jobs->by_key[i].task_id);
		highest = MAX(highest, jobs->by_key[i].task_id);
	}
	for (ptrdiff_t i = hmlen(jobs->by_key); i--;)
		if (jobs->by_key[i].task_id <= lowest + (highest - lowest) / 2)
			jobs_remove(jobs, jobs->by_key[i].key);
}

struct job *jobs_add(struct jobs *jobs, struct task_key key, const struct task *task,
		     const struct role_engine *engine)
{
	struct job job = { key, task->id, engine, PID_UNKNOWN, TIME_UNKNOWN, TIME_UNKNOWN };

	jobs_remove(jobs, key);
	if (hmlen(jobs->by_key) == MAX_JOBS)
		forget_older_half(jobs);
	hmputs(jobs->by_key, job);
	return hmgetp(jobs->by_key, key);
}

struct job *jobs_find(struct jobs *jobs, struct task_key key)
{
	return hmgetp_null(jobs->by_key, key);
}

static void drop_namesake(struct namesakes *all, size_t index)
{
	all->count--;
	memmove(&all->jobs[index], &all->jobs[index + 1],
		(all->count - index) * sizeof(*all->jobs));
}

static void drop_alias(struct jobs *jobs, struct job *job)
{
	struct namesakes *all = job->alias.space ? hmgetp_null(jobs->named, job->alias) : NULL;

	for (size_t i = all ? all->count : 0; i--;)
		if (same_key(all->jobs[i], job->key))
			drop_namesake(all, i);
	if (all && !all->count)
		(void)hmdel(jobs->named, job->alias);
	job->alias = (struct task_key){ 0 };
}

void jobs_remove(struct jobs *jobs, struct task_key key)
{
	struct job *job = jobs_find(jobs, key);

	if (!job)
		return;
	drop_alias(jobs, job);
	(void)hmdel(jobs->by_key, key);
}

void jobs_free(struct jobs *jobs)
{
	hmfree(jobs->by_key);
	hmfree(jobs->named);
}

void jobs_name(struct jobs *jobs, struct job *job, struct task_key alias)
{
	struct namesakes *all;

	if (hmgeti(jobs->named, alias) < 0)
		hmputs(jobs->named, (struct namesakes){ alias });
	all = hmgetp(jobs->named, alias);
	if (all->count == MAX_NAMESAKES)
		drop_namesake(all, 0);
	all->jobs[all->count++] = job->key;
	job->alias = alias;
}

void jobs_begin(struct jobs *jobs, struct job *job)
{
	job->begun = true;
	drop_alias(jobs, job);
}

/* A job on the same ring need only have begun, since the ring keeps the order. */
static bool is_held_up(struct jobs *jobs, const struct job *job)
{
	const struct job *awaited = jobs_find(jobs, job->awaited);

	return awaited && awaited->task_id == job->awaited_id && awaited->end_ns == TIME_UNKNOWN &&
	       !(awaited->begun && awaited->engine == job->engine && job->engine != job->mixed);
}

/*
 * No job waits for a later one. The scheduler looks at a job's next fence only when the last no
 * longer holds it up. And most jobs wait for their own process.
 */
static unsigned likelihood(struct jobs *jobs, const struct job *job, const struct job *producer)
{
	bool follows = !producer || producer->submit_ns <= job->submit_ns;
	bool related = producer && producer->pid == job->pid;

	return 1 + 4 * follows + 2 * !is_held_up(jobs, job) + related;
}

struct job *jobs_find_waiter(struct jobs *jobs, struct task_key alias, const struct job *producer)
{
	const struct namesakes *all = hmgetp_null(jobs->named, alias);
	struct job *best = NULL;
	unsigned highest = 0;

	for (size_t i = 0; all && i < all->count; i++) {
		struct job *job = jobs_find(jobs, all->jobs[i]);
		unsigned score = job == producer ? 0 : likelihood(jobs, job, producer);

		if (score > highest) {
			highest = score;
			best = job;
		}
	}
	return best;
}
