#include "source/tracepoints/threads.h"

enum { MAX_THREADS = 1024 };
/* The higher bits of prev_state only mark a preemption. */
enum { SLEEP_STATES = 0xff };

struct thread {
	int64_t key; /* tid */
	uint64_t watch;
	enum thread_state { RUNNING, SLEEPING, RUNNABLE } state;
	bool in_fence_wait;
	int64_t since_ns;
	struct thread_time totals;
};

struct threads {
	struct interpreter interpreter;
	struct thread *watched;
	uint64_t watch_count;
	bool awake;
	bool scheduler_traced;
};

static struct thread *catch_up(struct threads *threads, int64_t tid, int64_t time_ns)
{
	struct thread *thread = hmgetp_null(threads->watched, tid);
	int64_t *total;

	if (!thread || time_ns <= thread->since_ns)
		return thread;
	if (thread->state == RUNNABLE)
		total = &thread->totals.preempted_ns;
	else if (thread->in_fence_wait)
		total = &thread->totals.fence_ns;
	else if (thread->state == SLEEPING)
		total = &thread->totals.sleeping_ns;
	else
		total = &thread->totals.running_ns;
	*total += time_ns - thread->since_ns;
	thread->since_ns = time_ns;
	return thread;
}

void threads_watch(struct threads *threads, const struct hit *hit)
{
	struct thread *thread = catch_up(threads, hit->owner.tid, hit->time_ns);
	struct thread added = { hit->owner.tid, .since_ns = hit->time_ns };

	if (thread) {
		thread->state = RUNNING;
		thread->in_fence_wait = false;
		return;
	}
	if (hmlen(threads->watched) == MAX_THREADS)
		hmfree(threads->watched);
	added.watch = ++threads->watch_count;
	hmputs(threads->watched, added);
	threads->awake = true;
}

void threads_set_fence_wait(struct threads *threads, const struct hit *hit, bool waiting)
{
	struct thread *thread = catch_up(threads, hit->owner.tid, hit->time_ns);

	if (thread)
		thread->in_fence_wait = waiting;
}

struct thread_mark threads_mark(struct threads *threads, int64_t tid, int64_t time_ns)
{
	const struct thread *thread = catch_up(threads, tid, time_ns);

	return thread ? (struct thread_mark){ tid, thread->watch, thread->totals }
		      : (struct thread_mark){ tid };
}

struct thread_time threads_since(struct threads *threads, struct thread_mark mark, int64_t time_ns)
{
	struct thread_mark now = threads_mark(threads, mark.tid, time_ns);

	if (!mark.watch || mark.watch != now.watch)
		return (struct thread_time){ 0 };
	return (struct thread_time){
		/* Without the scheduler's events a thread only seems to run. */
		threads->scheduler_traced ? now.totals.running_ns - mark.totals.running_ns : 0,
		now.totals.sleeping_ns - mark.totals.sleeping_ns,
		now.totals.fence_ns - mark.totals.fence_ns,
		now.totals.preempted_ns - mark.totals.preempted_ns,
	};
}

enum { PREV_PID, PREV_STATE, NEXT_PID };

static void on_switch(void *state, const struct hit *hit)
{
	struct threads *threads = state;
	struct thread *thread = catch_up(threads, hit_number(hit, PREV_PID), hit->time_ns);
	bool runnable = hit_has_number(hit, PREV_STATE)
				? !(hit_number(hit, PREV_STATE) & SLEEP_STATES)
				: text_starts(hit_text(hit, PREV_STATE), "R");

	threads->scheduler_traced = true;
	if (thread)
		thread->state = runnable ? RUNNABLE : SLEEPING;
	thread = catch_up(threads, hit_number(hit, NEXT_PID), hit->time_ns);
	if (thread)
		thread->state = RUNNING;
}

static void on_wakeup(void *state, const struct hit *hit)
{
	struct thread *thread = catch_up(state, hit_number(hit, 0), hit->time_ns);

	if (thread && thread->state == SLEEPING)
		thread->state = RUNNABLE;
}

static void close_threads(struct interpreter *interpreter)
{
	struct threads *threads = container_of(interpreter, struct threads, interpreter);

	hmfree(threads->watched);
	free(threads);
}

struct interpreter *threads_open(struct router *router)
{
	static const struct wanted_field switch_fields[] = {
		{ "prev_pid" }, { "prev_state" }, { "next_pid" }, { 0 }
	};
	static const struct wanted_field wakeup_fields[] = { { "pid" }, { 0 } };
	struct threads *threads = xcalloc(1, sizeof(*threads));

	threads->interpreter.close = close_threads;
	router->threads = threads;
	router_subscribe(router, (struct subscription){ "sched", "sched_switch", switch_fields,
							on_switch, threads, &threads->awake });
	router_subscribe(router, (struct subscription){ "sched", "sched_wakeup", wakeup_fields,
							on_wakeup, threads, &threads->awake });
	return &threads->interpreter;
}
