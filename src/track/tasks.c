#include <sys/queue.h>

#include "track/fence_history.h"
#include "track/tasks.h"

#define SWEEP_PERIOD_NS (50 * NS_PER_MS)

enum { MAX_SIGNALS_PER_TASK = 8, BUCKET_BITS = 11 };

struct open_task {
	struct task task;
	struct task_key key;
	const struct outlet *outlet;
	int64_t touched_ns;
	uint8_t signal_count;
	struct fence signals[MAX_SIGNALS_PER_TASK];
	TAILQ_ENTRY(open_task) link;
	LIST_ENTRY(open_task) in_bucket;
};

struct task_tracker {
	/* Keys come and go with every task, so a general map would keep rebuilding itself. */
	LIST_HEAD(bucket, open_task) by_key[1 << BUCKET_BITS];
	size_t open_count;
	TAILQ_HEAD(, open_task) by_age;
	struct open_task *latest; /* consecutive records mostly concern one task */
	struct fence_history fences;
	int64_t now_ns;
	int64_t swept_ns;
};

static struct open_task *open_task_of(struct task *task)
{
	return container_of(task, struct open_task, task);
}

static struct task_tracker *tracker_of(const struct outlet *outlet)
{
	return outlet->timeline->tasks;
}

static struct bucket *bucket_of(struct task_tracker *tracker, struct task_key key)
{
	const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);

	return &tracker->by_key[(key.space * golden + key.number) * golden >> (64 - BUCKET_BITS)];
}

static bool has_key(const struct open_task *open, struct task_key key)
{
	return open->key.space == key.space && open->key.number == key.number;
}

struct task_tracker *task_tracker_new(void)
{
	struct task_tracker *tracker = xcalloc(1, sizeof(*tracker));

	TAILQ_INIT(&tracker->by_age);
	return tracker;
}

void task_tracker_free(struct task_tracker *tracker)
{
	if (!tracker)
		return;
	for (struct open_task *open = TAILQ_FIRST(&tracker->by_age), *next; open; open = next) {
		next = TAILQ_NEXT(open, link);
		arrfree(open->task.phases);
		free(open);
	}
	fence_history_free(&tracker->fences);
	free(tracker);
}

struct task *task_find(const struct outlet *outlet, struct task_key key)
{
	struct task_tracker *tracker = tracker_of(outlet);
	struct open_task *open = tracker->latest;

	if (!open || !has_key(open, key))
		open = LIST_FIRST(bucket_of(tracker, key));
	while (open && !has_key(open, key))
		open = LIST_NEXT(open, in_bucket);
	if (!open)
		return NULL;
	open->touched_ns = tracker->now_ns;
	tracker->latest = open;
	return &open->task;
}

static void make_room(struct task_tracker *tracker)
{
	struct open_task *oldest = TAILQ_FIRST(&tracker->by_age);

	/* Nothing is lost with a task that has ended, or on an engine that logs only submits. */
	if (oldest->task.begin_ns != TIME_UNKNOWN && oldest->task.end_ns == TIME_UNKNOWN)
		outlet_loss(oldest->outlet, TIME_UNKNOWN, 1,
			    "running tasks past the limit of %d open ones were cut short",
			    TASKS_MAX_OPEN);
	task_close(&oldest->task);
}

struct task *task_open(const struct outlet *outlet, const struct engine *engine,
		       struct task_key key)
{
	struct task_tracker *tracker = tracker_of(outlet);
	struct task *task = task_find(outlet, key);
	struct open_task *open;

	if (task)
		return task;
	if (tracker->open_count >= TASKS_MAX_OPEN)
		make_room(tracker);
	open = xcalloc(1, sizeof(*open));
	open->key = key;
	open->outlet = outlet;
	open->touched_ns = tracker->now_ns;
	task = &open->task;
	task->id = outlet_new_id(outlet);
	task->engine = engine;
	task->owner = NO_OWNER;
	task->submit_ns = task->begin_ns = task->end_ns = TIME_UNKNOWN;
	LIST_INSERT_HEAD(bucket_of(tracker, key), open, in_bucket);
	tracker->open_count++;
	TAILQ_INSERT_TAIL(&tracker->by_age, open, link);
	tracker->latest = open;
	return task;
}

static enum task_state state_of(const struct task *task)
{
	if (time_between(task->begin_ns, task->end_ns) != TIME_UNKNOWN)
		return TASK_COMPLETE;
	if (task->begin_ns == TIME_UNKNOWN && task->end_ns == TIME_UNKNOWN)
		return TASK_SUBMIT_ONLY;
	return TASK_TRUNCATED;
}

static void emit(struct task_tracker *tracker, struct open_task *open)
{
	struct task *task = &open->task;
	struct event event = { .kind = EVENT_TASK,
			       .time_ns = task_last_ns(task),
			       .owner = task->owner,
			       .task = task };

	/* Phases or fences alone, left by an overwritten ring, make no task. */
	if (event.time_ns == TIME_UNKNOWN)
		return;
	task->state = state_of(task);
	for (size_t i = 0; i < task->wait_count; i++)
		if (!task->waits[i].task_id &&
		    !fence_history_resolve(&tracker->fences, task, &task->waits[i]))
			outlet_loss(open->outlet, event.time_ns, 1,
				    "waits are not linked to a task: too many fences were "
				    "signalled since");
	outlet_emit(open->outlet, &event);
}

void task_close(struct task *task)
{
	struct open_task *open = open_task_of(task);
	struct task_tracker *tracker = tracker_of(open->outlet);

	emit(tracker, open);
	for (size_t i = 0; i < open->signal_count; i++)
		fence_history_settle(&tracker->fences, open->signals[i], task);
	LIST_REMOVE(open, in_bucket);
	tracker->open_count--;
	TAILQ_REMOVE(&tracker->by_age, open, link);
	if (tracker->latest == open)
		tracker->latest = NULL;
	arrfree(task->phases);
	free(open);
}

static void lose_past_limit(struct task *task, const char *what, int limit)
{
	outlet_loss(open_task_of(task)->outlet, TIME_UNKNOWN, 1,
		    "%s past the limit of %d for one task were left out", what, limit);
}

struct task_phase *task_phase_named(struct task *task, const char *name)
{
	array_each(phase, task->phases)
		if (phase->name == name)
			return phase;
	if (arrlen(task->phases) == TASK_MAX_PHASES) {
		lose_past_limit(task, "phases", TASK_MAX_PHASES);
		return NULL;
	}
	arrput(task->phases, ((struct task_phase){ name, TIME_UNKNOWN, TIME_UNKNOWN }));
	return &arrlast(task->phases);
}

void task_waits_for_ended(struct task *task, struct task_wait wait)
{
	for (size_t i = 0; i < task->wait_count; i++)
		if (same_fence(task->waits[i].fence, wait.fence))
			return;
	if (task->wait_count == TASK_MAX_WAITS)
		lose_past_limit(task, "fences", TASK_MAX_WAITS);
	else
		task->waits[task->wait_count++] = wait;
}

void task_waits_for(struct task *task, struct fence fence)
{
	task_waits_for_ended(task,
			     (struct task_wait){ .fence = fence, .signalled_ns = TIME_UNKNOWN });
}

void task_signals(struct task *task, struct fence fence)
{
	struct open_task *open = open_task_of(task);

	for (size_t i = 0; i < open->signal_count; i++)
		if (same_fence(open->signals[i], fence))
			return;
	if (open->signal_count == MAX_SIGNALS_PER_TASK) {
		lose_past_limit(task, "signalled fences", MAX_SIGNALS_PER_TASK);
		return;
	}
	if (!task->has_fence)
		task->fence = fence;
	task->has_fence = true;
	open->signals[open->signal_count++] = fence;
	fence_history_add(&tracker_of(open->outlet)->fences, fence, task);
}

void tasks_preview(const struct timeline *timeline,
		   void (*visit)(void *visitor, const struct task *task), void *visitor)
{
	struct task_tracker *tracker = timeline->tasks;

	for (const struct open_task *open = TAILQ_FIRST(&tracker->by_age); open;
	     open = TAILQ_NEXT(open, link)) {
		struct task task;

		if (open->task.end_ns == TIME_UNKNOWN)
			continue;
		task = open->task;
		for (size_t i = 0; i < task.wait_count; i++)
			if (!task.waits[i].task_id)
				fence_history_resolve(&tracker->fences, &open->task,
						      &task.waits[i]);
		visit(visitor, &task);
	}
}

static bool is_due(const struct open_task *open, int64_t now_ns)
{
	int64_t quiet_ns = now_ns - MAX(open->touched_ns, task_last_ns(&open->task));

	return quiet_ns > (open->task.end_ns == TIME_UNKNOWN ? TASKS_EXPIRY_NS : TASKS_LINGER_NS);
}

void task_tracker_advance(struct task_tracker *tracker, int64_t now_ns)
{
	struct open_task *open, *next;

	tracker->now_ns = MAX(tracker->now_ns, now_ns);
	if (tracker->now_ns - tracker->swept_ns < SWEEP_PERIOD_NS)
		return;
	tracker->swept_ns = tracker->now_ns;
	for (open = TAILQ_FIRST(&tracker->by_age); open; open = next) {
		next = TAILQ_NEXT(open, link);
		if (is_due(open, tracker->now_ns))
			task_close(&open->task);
	}
}

void task_tracker_finish(struct task_tracker *tracker)
{
	struct open_task *open, *next;

	for (open = TAILQ_FIRST(&tracker->by_age); open; open = next) {
		next = TAILQ_NEXT(open, link);
		task_close(&open->task);
	}
}
