#include "track/producers.h"

enum { MIN_STREAK = 8 };

void producers_init(struct producers *producers)
{
	*producers = (struct producers){ NO_OWNER, PID_UNKNOWN, TIME_UNKNOWN };
}

void producers_nominate(struct producers *producers, struct owner thread, int64_t time_ns)
{
	/* One wake-up may be chance, as when a timer shares the interrupt. */
	if (producers->committer.tid == PID_UNKNOWN || thread.tid == producers->candidate) {
		producers->committer = thread;
		producers->awake_since_ns = time_ns;
		producers->blocked = producers->awaits_fence = false;
	}
	producers->candidate = thread.tid;
}

static void end_stretch(struct producers *producers, int64_t time_ns)
{
	if (time_between(producers->awake_since_ns, time_ns) > work_length(&producers->longest))
		producers->longest =
			(struct work){ .begin_ns = producers->awake_since_ns, .end_ns = time_ns };
	producers->awake_since_ns = TIME_UNKNOWN;
}

static void switch_out(struct producers *producers, const struct system_event *event)
{
	enum thread_state state = event->cpu_switch.previous_state;

	if (event->current.tid == producers->committer.tid && event->current.pid != PID_UNKNOWN)
		producers->committer.pid = event->current.pid;
	producers->blocked = state == THREAD_UNINTERRUPTIBLE || producers->awaits_fence;
	if (state == THREAD_ENDED)
		producers_init(producers);
	else if (state == THREAD_SLEEPING && !producers->blocked)
		end_stretch(producers, event->time_ns);
}

static void wake(struct producers *producers, int64_t time_ns)
{
	if (producers->awake_since_ns == TIME_UNKNOWN)
		producers->awake_since_ns = time_ns;
	producers->blocked = false;
}

static void end_job(struct producers *producers, const struct system_event *event)
{
	const struct job_end *job = &event->job;
	struct renderer *place = NULL;

	for (size_t i = 0; i < PRODUCERS_MAX_RENDERERS; i++) {
		struct renderer *renderer = &producers->renderers[i];

		if (renderer->job.engine == job->engine &&
		    renderer->job.thread.tid == job->owner.tid) {
			place = renderer;
			break;
		}
		if (!place && !renderer->streak && !renderer->ended_job)
			place = renderer;
	}
	if (!place)
		return;
	place->job = (struct work){ job->owner, job->engine, job->submit_ns, event->time_ns };
	place->ended_job = true;
}

void producers_follow(struct producers *producers, const struct system_event *event)
{
	int64_t tid = producers->committer.tid;

	if (event->kind == SYSTEM_SWITCH && event->cpu_switch.previous.tid == tid)
		switch_out(producers, event);
	else if ((event->kind == SYSTEM_SWITCH && event->cpu_switch.next.tid == tid) ||
		 (event->kind == SYSTEM_WAKEUP && event->wakeup.woken.tid == tid))
		wake(producers, event->time_ns);
	else if (event->kind == SYSTEM_FENCE_WAIT && event->current.tid == tid)
		producers->awaits_fence = event->fence_wait.begins;
	else if (event->kind == SYSTEM_JOB_END)
		end_job(producers, event);
}

struct flip_work producers_flip(struct producers *producers, int64_t time_ns,
				int64_t last_chance_ns)
{
	struct flip_work work = { .job.thread = NO_OWNER };

	/* A blocking commit's wait for its vblank is no work, and nor is spinning. */
	if (producers->blocked)
		end_stretch(producers, last_chance_ns);
	else if (producers->awake_since_ns != TIME_UNKNOWN)
		producers->awake_since_ns = time_ns;
	work.own = producers->longest;
	work.own.thread = producers->committer;
	producers->longest = (struct work){ 0 };
	for (size_t i = 0; i < PRODUCERS_MAX_RENDERERS; i++) {
		struct renderer *renderer = &producers->renderers[i];

		renderer->streak = renderer->ended_job ? MIN(renderer->streak + 1, MIN_STREAK) : 0;
		renderer->ended_job = false;
		if (renderer->streak == MIN_STREAK &&
		    work_length(&renderer->job) > work_length(&work.job))
			work.job = renderer->job;
	}
	return work;
}
