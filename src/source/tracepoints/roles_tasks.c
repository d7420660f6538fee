#include <math.h>

#include "source/series_rule.h"
#include "source/tracepoints/roles_tasks.h"

/* For links between tasks whose events name no fence. */
#define LINK_SPACE (UINT64_C(0x4c4e4b) << 32)
/* How far an engine's own times may lie outside the events that enclose them. */
#define CLOCK_SLACK_NS NS_PER_MS

enum { UNSEEN_ENDS = 8 };

struct role_family {
	const char *name;
	uint64_t space;
	/* Jobs that began before the trace did, and may have had others behind them. */
	struct unseen_end {
		const struct gpu_ring *ring; /* or NULL */
		int64_t time_ns;
	} unseen[UNSEEN_ENDS];
	uint64_t unseen_count;
	/* The latest moment at which the engine's clock was seen. */
	bool anchored;
	double anchor_ticks;
	int64_t anchor_ns;
};

/* Where rings share a name: the one that a client's queue has turned out to feed. */
struct entity_ring {
	struct task_key key;
	const struct role_engine *value;
};

/* One hit of one role. */
struct step {
	struct role_tasks *tasks;
	const struct role *role;
	const struct hit *hit;
	const struct fields *fields;
	struct role_family *family;
};

static struct role_family *family_of(struct role_tasks *tasks, const char *name)
{
	struct role_family added = { name };

	array_each(family, tasks->families)
		if (strcmp(family->name, name) == 0)
			return family;
	added.space = LINK_SPACE + outlet_new_id(tasks->outlet);
	arrput(tasks->families, added);
	return &arrlast(tasks->families);
}

/* False if a field is missing. Values are hashed as text, since pointers come as such. */
static bool make_key(const struct step *step, const char **names, struct task_key *key)
{
	*key = (struct task_key){ step->family->space, UINT64_C(0xcbf29ce484222325) };
	for (const char **name = names; name && *name; name++) {
		struct text value = fields_get(step->fields, text_of(*name));

		if (!value.size)
			return false;
		for (size_t i = 0; i <= value.size; i++)
			key->number =
				(key->number ^ (i < value.size ? (uint8_t)value.data[i] : 0)) *
				UINT64_C(0x100000001b3);
	}
	return names;
}

static bool make_fence(const struct step *step, struct fence *fence)
{
	const char **names = step->role->fence;
	uint64_t context, value;

	if (!names || !text_to_u64(fields_get(step->fields, text_of(names[0])), &context) ||
	    !text_to_u64(fields_get(step->fields, text_of(names[1])), &value))
		return false;
	*fence = dma_fence(context, value);
	return true;
}

static const char *whole_of(const struct role *role, struct text engine)
{
	for (const struct named_list *whole = role->part_of; whole->name; whole++)
		if (globs_match(whole->values, engine))
			return whole->name;
	return NULL;
}

static const struct role_engine *engine_of(const struct step *step)
{
	struct role_tasks *tasks = step->tasks;
	const struct role *role = step->role;
	struct engine_request request = { .method = role->method ? role->method : "tracepoints",
					  .is_ring = role->is_ring };

	if (!role->engine || !pattern_expand(role->engine, step->fields, &tasks->name))
		return NULL;
	pattern_expand(empty_if_null(role->device), step->fields, &tasks->device);
	request.name = buffer_text(&tasks->name);
	request.device = buffer_text(&tasks->device);
	request.part_of = whole_of(role, request.name);
	if (role->is_ring)
		request.ring = catalog_gpu_ring(tasks->router->context->catalog, request.name);
	return role_engine_for(&tasks->engines, request);
}

/* Whether a key that was last used at this time may have gone to another task unseen. */
static bool is_stale(const struct role_tasks *tasks, int64_t used_ns)
{
	return tasks->has_lost && used_ns < tasks->lost_until_ns;
}

/* A step that the open task has passed belongs to a new task with the same key. */
static bool is_past(const struct step *step, const struct task *task)
{
	if (step->role->key_reused && is_stale(step->tasks, task_last_ns(task)))
		return true;
	return step->role->kind == ROLE_SUBMIT ||
	       (step->role->kind == ROLE_BEGIN && task->begin_ns != TIME_UNKNOWN);
}

static struct task *open_task(const struct step *step, struct task_key key)
{
	struct role_tasks *tasks = step->tasks;
	const struct role_engine *engine = engine_of(step);
	struct task_key entity;
	struct task *task;
	struct job *job;

	if (!engine)
		return NULL;
	task = task_open(tasks->outlet, engine->engine, key);
	job = jobs_add(&tasks->jobs, key, task, engine);
	if (!engine->ring || engine->ring->order != RING_MIXED)
		return task;
	job->mixed = engine;
	if (make_key(step, step->role->entity, &entity)) {
		job->entity = entity;
		job->engine = hmget(tasks->entities, entity) ?: engine;
		task->engine = job->engine->engine;
	}
	return task;
}

static struct task *task_for(const struct step *step, struct task_key key)
{
	struct task *task = task_find(step->tasks->outlet, key);

	if (task && !is_past(step, task) && jobs_find(&step->tasks->jobs, key))
		return task;
	if (task)
		task_close(task);
	return open_task(step, key);
}

static double ticks_of(const struct step *step, size_t index)
{
	return field_number(fields_get(step->fields, text_of(step->role->ticks[index])));
}

/* The engine's own times replace those of the events, if they lie between them. */
static void use_engine_clock(const struct step *step, struct task *task)
{
	const struct role_family *family = step->family;
	double tick_ns = (double)NS_PER_S / step->role->tick_rate;
	double begin_ns = family->anchor_ns + (ticks_of(step, 0) - family->anchor_ticks) * tick_ns;
	double end_ns = family->anchor_ns + (ticks_of(step, 1) - family->anchor_ticks) * tick_ns;

	if (family->anchored && task->begin_ns != TIME_UNKNOWN &&
	    begin_ns >= task->begin_ns - CLOCK_SLACK_NS && begin_ns < end_ns &&
	    end_ns <= task->end_ns + CLOCK_SLACK_NS) {
		int64_t shift_ns = MAX(task->begin_ns - llround(begin_ns), 0);

		task->begin_ns = llround(begin_ns) + shift_ns;
		task->end_ns = llround(end_ns) + shift_ns;
	}
}

static void submit(const struct step *step, struct task *task, struct job *job)
{
	struct task_key alias;

	job->submit_ns = task->submit_ns = step->hit->time_ns;
	task->owner = timeline_owner(step->tasks->outlet->timeline, step->hit->current);
	job->pid = task->owner.pid;
	if (make_key(step, step->role->alias, &alias))
		jobs_name(&step->tasks->jobs, job, alias);
}

static void begin(const struct step *step, struct task *task, struct job *job)
{
	const char **in_flight = step->role->in_flight;

	task->begin_ns = step->hit->time_ns;
	jobs_begin(&step->tasks->jobs, job);
	job->first_in_line =
		in_flight && field_number(fields_get(step->fields, text_of(in_flight[0]))) <= 1;
	if (step->role->is_ring)
		role_fences_begin(&step->tasks->fences, step->hit, job->key);
}

/* A job that came under a shared name ran on the ring whose fence has just signalled. */
static void learn_ring(struct role_tasks *tasks, struct job *job, const struct gpu_ring *signalled)
{
	struct engine_request request = { .device = text_of(job->mixed->device),
					  .method = job->mixed->method,
					  .is_ring = true,
					  .ring = signalled };

	if (!signalled->name || signalled->driver != job->mixed->ring->driver)
		return;
	job->engine = role_engine_for(&tasks->engines, request) ?: job->engine;
	if (hmlen(tasks->entities) == TASKS_MAX_OPEN)
		hmfree(tasks->entities);
	if (job->entity.space)
		hmput(tasks->entities, job->entity, job->engine);
}

static void wait_for_unseen(const struct role_family *family, struct task *task,
			    const struct job *job)
{
	for (size_t i = 0; i < MIN(family->unseen_count, UNSEEN_ENDS); i++) {
		const struct unseen_end *other = &family->unseen[i];

		if (other->ring ? other->ring == job->engine->ring : !job->first_in_line)
			task->begin_ns = MAX(task->begin_ns, MIN(other->time_ns, task->end_ns));
	}
}

static void end(const struct step *step, struct task *task, struct job *job,
		const struct gpu_ring *signalled)
{
	struct role_tasks *tasks = step->tasks;

	task->end_ns = step->hit->time_ns;
	if (step->role->ticks)
		use_engine_clock(step, task);
	if (job->mixed && signalled)
		learn_ring(tasks, job, signalled);
	task->engine = job->engine->engine;
	/* Where the ring is known, the order of its ends says more than its count of jobs. */
	role_engine_take_turn(job->engine, task, job->engine == job->mixed && job->first_in_line);
	if (job->engine->turns && task->begin_ns != TIME_UNKNOWN)
		wait_for_unseen(step->family, task, job);
	job->end_ns = task->end_ns;
	job->has_fence = task->has_fence;
	job->fence = task->fence;
	if (!step->role->key_reused)
		jobs_remove(&tasks->jobs, job->key);
	role_task_finish(tasks->router, step->hit, task);
}

static void advance_task(const struct step *step, struct task_key key)
{
	const struct role *role = step->role;
	const struct gpu_ring *signalled =
		role->kind == ROLE_END ? role_fences_end(&step->tasks->fences, step->hit) : NULL;
	struct task *task = task_for(step, key);
	struct job *job = jobs_find(&step->tasks->jobs, key);
	struct fence fence;

	if (!task && role->kind == ROLE_END)
		step->family->unseen[step->family->unseen_count++ % UNSEEN_ENDS] =
			(struct unseen_end){ signalled, step->hit->time_ns };
	if (!task)
		return;
	if (make_fence(step, &fence))
		task_signals(task, fence);
	if (role->kind == ROLE_END) {
		end(step, task, job, signalled);
		return;
	}
	(role->kind == ROLE_SUBMIT ? submit : begin)(step, task, job);
	if (role->ticks && ticks_of(step, 0) > 0) {
		step->family->anchored = true;
		step->family->anchor_ticks = ticks_of(step, 0);
		step->family->anchor_ns = step->hit->time_ns;
	}
}

/* A fence that is awaited keeps its address, so that is still the address of its job. */
static const struct job *producer_of(const struct step *step)
{
	const struct job *job = NULL;
	struct task_key key;
	struct fence fence;

	if (make_key(step, step->role->producer, &key))
		job = jobs_find(&step->tasks->jobs, key);
	if (!job || (job->end_ns != TIME_UNKNOWN && is_stale(step->tasks, job->end_ns)))
		return NULL;
	return job->has_fence && make_fence(step, &fence) && !same_fence(fence, job->fence) ? NULL
											    : job;
}

static void link_tasks(const struct step *step, struct task *task, const struct job *producer)
{
	struct task *open = producer ? task_find(step->tasks->outlet, producer->key) : NULL;
	struct fence fence;

	if (open && open->has_fence) {
		fence = open->fence;
	} else if (!make_fence(step, &fence)) {
		if (!producer)
			return;
		fence = (struct fence){ step->family->space, ++step->tasks->last_link };
	}
	if (open)
		task_signals(open, fence);
	if (producer && producer->end_ns != TIME_UNKNOWN)
		task_waits_for_ended(task, (struct task_wait){ fence, producer->task_id,
							       producer->engine->engine,
							       producer->end_ns });
	else
		task_waits_for(task, fence);
}

static void add_wait(const struct step *step, struct task_key key)
{
	struct jobs *jobs = &step->tasks->jobs;
	const struct job *producer = producer_of(step);
	struct job *job =
		step->role->key ? jobs_find(jobs, key) : jobs_find_waiter(jobs, key, producer);
	struct task *task = job ? task_find(step->tasks->outlet, job->key) : NULL;

	if (!task)
		return;
	if (producer) {
		job->awaited = producer->key;
		job->awaited_id = producer->task_id;
	}
	link_tasks(step, task, producer);
}

void role_tasks_open(struct role_tasks *tasks, struct router *router)
{
	tasks->router = router;
	tasks->outlet = tasks->engines.outlet = router->outlet;
	role_fences_subscribe(&tasks->fences, router, &tasks->engines);
}

void role_tasks_handle(struct role_tasks *tasks, const struct role *role, const struct hit *hit,
		       const struct fields *fields)
{
	struct step step = { tasks, role, hit, fields, family_of(tasks, role->family) };
	struct task_key key;

	if (!make_key(&step, role->key ? role->key : role->alias, &key))
		outlet_loss(tasks->outlet, hit->time_ns, 1,
			    "%s lacks a field that identifies its task", role->event);
	else if (role->kind != ROLE_WAIT)
		advance_task(&step, key);
	else
		add_wait(&step, key);
}

void role_tasks_lose(struct role_tasks *tasks, int64_t until_ns)
{
	tasks->lost_until_ns = tasks->has_lost ? MAX(tasks->lost_until_ns, until_ns) : until_ns;
	tasks->has_lost = true;
	role_fences_lose(&tasks->fences);
}

void role_tasks_free(struct role_tasks *tasks)
{
	arrfree(tasks->families);
	role_engines_free(&tasks->engines);
	role_fences_free(&tasks->fences);
	jobs_free(&tasks->jobs);
	hmfree(tasks->entities);
	buffer_free(&tasks->name);
	buffer_free(&tasks->device);
}
