#include "analysis/causes/awaited_tasks.h"

/* From the end of a task to the wake-up of a thread: by a known fence, and by time alone. */
#define FENCE_DELAY_NS (20 * NS_PER_MS)
#define WAKE_DELAY_NS NS_PER_MS
/* An engine's clock is linked to the trace's no better than this. */
#define SKEW_NS (200 * NS_PER_US)

enum { MAX_STAGES = 16, MAX_CANDIDATES = 64 };

struct ended_task {
	uint64_t id;
	const struct engine *engine;
	struct owner owner;
	struct fence fence;
	int64_t submit_ns;
	struct range run;
	uint64_t producer_id; /* of the task whose fence it got last, or 0 */
	int64_t produced_ns;
};

/* The index of the first that ends after that time. */
static size_t seek(const struct recent_tasks *tasks, int64_t time_ns)
{
	size_t low = 0, high = arrlenu(tasks->list);

	if (high && tasks->list[high - 1].run.end_ns <= time_ns)
		return high;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (tasks->list[middle].run.end_ns > time_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static struct ended_task *find(const struct recent_tasks *tasks, uint64_t id, int64_t end_ns)
{
	size_t after = seek(tasks, end_ns);

	for (size_t i = after; i-- && after - i <= MAX_CANDIDATES;) {
		if (tasks->list[i].run.end_ns != end_ns)
			break;
		if (tasks->list[i].id == id)
			return &tasks->list[i];
	}
	return NULL;
}

void recent_tasks_add(struct recent_tasks *tasks, const struct task *task)
{
	struct ended_task added = { task->id,
				    task->engine,
				    task->owner,
				    task->has_fence ? task->fence : (struct fence){ 0 },
				    task->submit_ns,
				    { task->begin_ns, task->end_ns },
				    0,
				    TIME_UNKNOWN };
	struct ended_task *known;
	size_t at;

	if (time_between(task->begin_ns, task->end_ns) == TIME_UNKNOWN)
		return;
	for (size_t i = 0; i < task->wait_count; i++) {
		if (task->waits[i].signalled_ns > added.produced_ns) {
			added.producer_id = task->waits[i].task_id;
			added.produced_ns = task->waits[i].signalled_ns;
		}
	}
	known = find(tasks, task->id, task->end_ns);
	if (known) {
		*known = added;
		return;
	}
	if (arrlen(tasks->list) == MAX_RECENT_TASKS)
		arrdeln(tasks->list, 0, MAX_RECENT_TASKS / 4);
	at = seek(tasks, task->end_ns);
	/* One that is far out of order is of no use, and would be slow to insert. */
	if (arrlenu(tasks->list) - at < MAX_RECENT_TASKS / 32)
		arrins(tasks->list, at, added);
}

void recent_tasks_free(struct recent_tasks *tasks)
{
	arrfree(tasks->list);
}

static bool is_of_process(struct owner owner, struct owner thread)
{
	return owner.pid != PID_UNKNOWN &&
	       (owner.pid == thread.pid || owner.pid == thread.tid || owner.tid == thread.tid);
}

const struct ended_task *awaited_task(const struct recent_tasks *tasks, struct owner thread,
				      const struct segment *sleep, bool for_engine)
{
	const struct fence *fence = &sleep->completion.fence;
	const struct ended_task *nearest = NULL;
	int64_t woken_ns = sleep->time.end_ns;
	size_t after = sleep->goes_on ? 0 : seek(tasks, woken_ns + SKEW_NS);

	for (size_t i = after; i-- && after - i <= MAX_CANDIDATES;) {
		const struct ended_task *task = &tasks->list[i];

		if (task->run.end_ns < MAX(woken_ns - FENCE_DELAY_NS, sleep->time.begin_ns))
			break;
		if (for_engine && fence->context && task->fence.context == fence->context &&
		    task->fence.value == fence->value)
			return task;
		if (!nearest && task->run.end_ns >= woken_ns - WAKE_DELAY_NS &&
		    (for_engine || is_of_process(task->owner, thread)))
			nearest = task;
	}
	return nearest;
}

void awaited_task_share_out(const struct recent_tasks *tasks, const struct lookback *lookback,
			    const struct ended_task *task, struct link link, struct range range,
			    struct shares *shares)
{
	for (size_t stage = 1; range_length(range); stage++) {
		const struct ended_task *producer =
			stage < MAX_STAGES && task->produced_ns > task->submit_ns
				? find(tasks, task->producer_id, task->produced_ns)
				: NULL;
		bool submitted_late = task->owner.tid > 0 && task->submit_ns > range.begin_ns;
		struct range own = range;

		if (producer || submitted_late)
			own.begin_ns =
				MAX(range.begin_ns, producer ? task->produced_ns : task->submit_ns);
		link.resource = task->engine->name;
		shares_add(shares, &link, own, range_length(own));
		range.end_ns = MIN(range.end_ns, own.begin_ns);
		if (!producer)
			break;
		task = producer;
	}
	link.kind = LINK_WAIT;
	link.thread = lookback_thread(lookback, task->owner.tid);
	link.resource = NULL;
	shares_add(shares, &link, range, range_length(range));
}

struct rival rival_for_engine(const struct recent_tasks *tasks, const char *engine,
			      struct owner thread, struct range range)
{
	struct {
		int64_t key;
		int64_t value;
	} *busy_ns = NULL;
	struct rival rival = { NO_OWNER };
	bool has_own = false;

	for (size_t i = seek(tasks, range.begin_ns); i < arrlenu(tasks->list); i++) {
		const struct ended_task *task = &tasks->list[i];
		int64_t ns = hmget(busy_ns, task->owner.pid) +
			     range_length(range_within(task->run, range));

		if (task->run.end_ns > range.end_ns)
			break;
		if (task->engine->name != engine || task->owner.pid == PID_UNKNOWN)
			continue;
		has_own |= is_of_process(task->owner, thread);
		hmput(busy_ns, task->owner.pid, ns);
		if (!is_of_process(task->owner, thread) && ns > rival.amount)
			rival = (struct rival){ task->owner, ns };
	}
	hmfree(busy_ns);
	/* With none of its own there, the work may have been done for it. */
	return has_own && 4 * rival.amount > range_length(range) ? rival
								 : (struct rival){ NO_OWNER };
}
