#include <math.h>

#include "source/series_rule.h"
#include "source/tracepoints/roles_tasks.h"
#include "track/tasks.h"

/* For links between tasks whose events name no fence. */
#define LINK_SPACE (UINT64_C(0x4c4e4b) << 32)
/* How far an engine's own times may lie outside the events that enclose them. */
#define CLOCK_SLACK_NS NS_PER_MS

/* The latest moment at which the engine's clock was seen. */
struct role_family {
	const char *name;
	uint64_t space;
	bool anchored;
	double anchor_ticks;
	int64_t anchor_ns;
};

struct role_engine {
	const char *name;
	const char *device;
	const struct engine *engine;
};

struct role_alias {
	struct task_key key;
	struct task_key value;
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

static const char *whole_of(const struct role *role, const struct role_engine *engine)
{
	for (const struct named_list *whole = role->part_of; whole->name; whole++)
		if (globs_match(whole->values, text_of(engine->name)))
			return whole->name;
	return *engine->device ? engine->device : NULL;
}

/* Of devices whose engines share a name, all but the first get theirs added to it. */
static const struct engine *engine_of(const struct step *step)
{
	struct role_tasks *tasks = step->tasks;
	const struct role *role = step->role;
	struct role_engine added;
	bool taken = false;

	if (!role->engine || !pattern_expand(role->engine, step->fields, &tasks->name))
		return NULL;
	pattern_expand(empty_if_null(role->device), step->fields, &tasks->device);
	array_each(known, tasks->engines) {
		if (!text_is(buffer_text(&tasks->name), known->name))
			continue;
		if (text_is(buffer_text(&tasks->device), known->device))
			return known->engine;
		taken = true;
	}
	added.name = outlet_intern(tasks->outlet, buffer_text(&tasks->name));
	added.device = outlet_intern(tasks->outlet, buffer_text(&tasks->device));
	if (taken && *added.device)
		buffer_printf(&tasks->name, " (%s)", added.device);
	added.engine = outlet_engine(
		tasks->outlet,
		(struct engine){ .name = buffer_string(&tasks->name),
				 .part_of = whole_of(role, &added),
				 .method = role->method ? role->method : "tracepoints" });
	if (added.engine && arrlen(tasks->engines) < REGISTRY_MAX_ENGINES)
		arrput(tasks->engines, added);
	return added.engine;
}

/* A step that the open task has passed belongs to a new task with the same key. */
static bool is_past(const struct step *step, const struct task *task)
{
	const struct role_tasks *tasks = step->tasks;

	if (step->role->key_reused && tasks->has_lost &&
	    MAX(task->submit_ns, task->begin_ns) < tasks->lost_until_ns)
		return true;
	return step->role->kind == ROLE_SUBMIT ||
	       (step->role->kind == ROLE_BEGIN && task->begin_ns != TIME_UNKNOWN);
}

static struct task *task_for(const struct step *step, struct task_key key)
{
	struct task *task = task_find(step->tasks->outlet, key);
	const struct engine *engine;

	if (task && !is_past(step, task))
		return task;
	if (task)
		task_close(task);
	engine = engine_of(step);
	return engine ? task_open(step->tasks->outlet, engine, key) : NULL;
}

/* An alias serves from a task's submit to its begin, which is when it can be said to wait. */
static void update_alias(const struct step *step, struct task_key key)
{
	struct role_tasks *tasks = step->tasks;
	struct task_key alias;

	if (!make_key(step, step->role->alias, &alias))
		return;
	if (hmlen(tasks->aliases) >= TASKS_MAX_OPEN)
		hmfree(tasks->aliases);
	if (step->role->kind == ROLE_SUBMIT)
		hmput(tasks->aliases, alias, key);
	else
		(void)hmdel(tasks->aliases, alias);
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

static void advance_task(const struct step *step, struct task_key key)
{
	const struct role *role = step->role;
	struct task *task = task_for(step, key);
	struct fence fence;

	if (!task)
		return;
	update_alias(step, key);
	if (role->kind == ROLE_SUBMIT) {
		task->submit_ns = step->hit->time_ns;
		task->owner = timeline_owner(step->tasks->outlet->timeline, step->hit->current);
	} else if (role->kind == ROLE_BEGIN) {
		task->begin_ns = step->hit->time_ns;
	} else {
		task->end_ns = step->hit->time_ns;
	}
	if (make_fence(step, &fence))
		task_signals(task, fence);
	if (role->ticks && role->kind == ROLE_END) {
		use_engine_clock(step, task);
	} else if (role->ticks && ticks_of(step, 0) > 0) {
		step->family->anchored = true;
		step->family->anchor_ticks = ticks_of(step, 0);
		step->family->anchor_ns = step->hit->time_ns;
	}
	if (role->kind != ROLE_END)
		return;
	if (task->submit_ns != TIME_UNKNOWN)
		router_push(step->tasks->router, SYSTEM_JOB_END, step->hit)->job =
			(struct job_end){ task->engine, task->owner, task->submit_ns };
	task_close(task);
}

static bool awaited_fence(const struct step *step, struct fence *fence)
{
	struct task *producer = NULL;
	struct task_key key;

	if (make_key(step, step->role->producer, &key))
		producer = task_find(step->tasks->outlet, key);
	if (!producer)
		return make_fence(step, fence);
	if (!producer->has_fence) {
		if (!make_fence(step, fence))
			*fence = (struct fence){ step->family->space, ++step->tasks->last_link };
		task_signals(producer, *fence);
	}
	*fence = producer->fence;
	return true;
}

static void add_wait(const struct step *step, struct task_key key)
{
	struct task *task = task_find(step->tasks->outlet, key);
	struct fence fence;

	if (task && awaited_fence(step, &fence))
		task_waits_for(task, fence);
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
		add_wait(&step, role->key ? key : hmget(tasks->aliases, key));
}

void role_tasks_free(struct role_tasks *tasks)
{
	arrfree(tasks->families);
	arrfree(tasks->engines);
	hmfree(tasks->aliases);
	buffer_free(&tasks->name);
	buffer_free(&tasks->device);
}
