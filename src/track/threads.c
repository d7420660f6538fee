/* What switches, wake-ups and losses do to the states of threads. */
#include <inttypes.h>

#include "track/threads.h"
#include "track/tracked_threads.h"

/* The most that a wake-up takes to be logged by another CPU. */
#define RELAY_NS (200 * NS_PER_US)

/* A few are usual while tracing starts and stops. */
enum { MANY_CONTRADICTIONS = 10 };

struct thread_tracker *threads_new(void)
{
	struct thread_tracker *threads = xcalloc(1, sizeof(*threads));

	TAILQ_INIT(&threads->known);
	TAILQ_INIT(&threads->unknown);
	threads->any_lost_until_ns = threads->all_lost_until_ns = TIME_UNKNOWN;
	return threads;
}

static void free_list(struct thread_list *list)
{
	for (struct tracked_thread *thread = TAILQ_FIRST(list), *next; thread; thread = next) {
		next = TAILQ_NEXT(thread, by_age);
		free(thread);
	}
}

void threads_free(struct thread_tracker *threads)
{
	free_list(&threads->known);
	free_list(&threads->unknown);
	array_each(cpu, threads->cpus)
		free(*cpu);
	arrfree(threads->cpus);
	free(threads);
}

OUT_OF_LINE static void rename_thread(struct tracked_thread *thread, const char *name)
{
	memcpy(thread->name, name, THREAD_NAME_SIZE);
	thread->thread.identity.name = outlet_intern(
		thread->outlet, text_until_nul((struct text){ name, THREAD_NAME_SIZE }));
}

static inline struct tracked_thread *thread_named(struct thread_tracker *threads,
						  const struct named_thread *named,
						  const struct system_event *event)
{
	struct tracked_thread *thread = tracked_thread_of(threads, named->tid, event);

	if (named->name[0] && memcmp(thread->name, named->name, THREAD_NAME_SIZE) != 0)
		rename_thread(thread, named->name);
	thread->open.priority = named->priority;
	if (thread->quota_reading != threads->quota_reading)
		thread->open.quota = (struct quota){ .watched = true };
	return thread;
}

static bool is_in_sight(const struct thread_tracker *threads, const struct tracked_cpu *cpu,
			int64_t time_ns)
{
	return time_ns >= MAX(cpu->lost_until_ns, threads->all_lost_until_ns);
}

/* A thread that is on no CPU in sight may be on one whose events are lost. */
static enum thread_state off_cpu(const struct thread_tracker *threads, enum thread_state state,
				 int64_t time_ns)
{
	return time_ns < threads->any_lost_until_ns ? THREAD_UNKNOWN : state;
}

static void run(struct thread_tracker *threads, struct tracked_thread *thread,
		struct tracked_cpu *cpu, int64_t time_ns)
{
	if (!is_in_sight(threads, cpu, time_ns)) {
		tracked_thread_enter(threads, thread, THREAD_UNKNOWN, time_ns);
		return;
	}
	tracked_thread_enter(threads, thread, THREAD_RUNNING, time_ns);
	thread->open.cpu = &cpu->cpu;
	thread->early_waker.cpu = NULL;
	cpu->running = thread;
}

static void switch_out(struct thread_tracker *threads, struct tracked_cpu *cpu,
		       const struct system_event *event)
{
	const struct cpu_switch *change = &event->cpu_switch;
	struct tracked_thread *thread = NULL;

	if (change->previous.tid)
		thread = thread_named(threads, &change->previous, event);
	threads->contradictions += cpu->running ? cpu->running != thread
						: thread && cpu->idle_since_ns != TIME_UNKNOWN;
	if (cpu->running && cpu->running != thread)
		tracked_thread_disbelieve(threads, cpu->running);
	if (!thread) {
		tracked_cpu_end_idling(cpu, event->time_ns);
		return;
	}
	cpu->idle_since_ns = TIME_UNKNOWN;
	tracked_thread_identify(thread, event->current);
	if (cpu->running != thread)
		tracked_thread_disbelieve(threads, thread);
	if (change->previous_state == THREAD_ENDED)
		tracked_thread_end(threads, thread, event->time_ns);
	else
		tracked_thread_enter(threads, thread,
				     off_cpu(threads, change->previous_state, event->time_ns),
				     event->time_ns);
}

static void switch_in(struct thread_tracker *threads, struct tracked_cpu *cpu,
		      const struct system_event *event)
{
	struct tracked_thread *thread;

	if (!event->cpu_switch.next.tid) {
		if (is_in_sight(threads, cpu, event->time_ns))
			cpu->idle_since_ns = event->time_ns;
		return;
	}
	thread = thread_named(threads, &event->cpu_switch.next, event);
	if (thread->open.state == THREAD_RUNNING) {
		tracked_thread_disbelieve(threads, thread);
	} else if (thread_state_is_asleep(thread->open.state) && thread->early_waker.cpu) {
		thread->open.waker = thread->early_waker;
		tracked_thread_enter(threads, thread, THREAD_RUNNABLE, thread->open.begin_ns);
	}
	run(threads, thread, cpu, event->time_ns);
}

static void switch_one_thread(struct thread_tracker *threads, const struct system_event *event)
{
	const struct cpu_switch *change = &event->cpu_switch;
	const struct named_thread *named = change->next.tid ? &change->next : &change->previous;
	enum thread_state state = change->next.tid ? THREAD_RUNNING : change->previous_state;
	struct tracked_thread *thread;

	/* A trace of whole CPUs tells more. */
	if (!named->tid || threads->switches_seen)
		return;
	thread = thread_named(threads, named, event);
	tracked_thread_identify(thread, event->current);
	if (state != THREAD_RUNNING && thread->open.state != THREAD_RUNNING)
		tracked_thread_disbelieve(threads, thread);
	if (state == THREAD_ENDED)
		tracked_thread_end(threads, thread, event->time_ns);
	else
		tracked_thread_enter(threads, thread, off_cpu(threads, state, event->time_ns),
				     event->time_ns);
}

void threads_switch(struct thread_tracker *threads, const struct system_event *event)
{
	struct tracked_cpu *cpu;

	if (event->cpu == EVERY_CPU) {
		switch_one_thread(threads, event);
		return;
	}
	cpu = cpu_of(threads, event);
	threads->switches_seen = true;
	switch_out(threads, cpu, event);
	context_reset(&cpu->context);
	switch_in(threads, cpu, event);
}

/* The target's CPU logs a wake-up that came from another, just after what that one completed. */
static struct completion relayed_completion(const struct thread_tracker *threads,
					    const struct tracked_thread *thread, int64_t time_ns)
{
	const struct last_completion *frame = &threads->last_completions[COMPLETED_FRAME];
	const struct last_completion *request = &threads->last_completions[COMPLETED_REQUEST];

	if (thread->open.state == THREAD_UNINTERRUPTIBLE && time_ns - request->time_ns < RELAY_NS)
		return request->completion;
	/* One that slept through the frame before was not waiting for frames. */
	if (time_ns - frame->time_ns < RELAY_NS && thread->open.begin_ns > frame->previous_ns)
		return frame->completion;
	return (struct completion){ 0 };
}

static struct waker waker_of(struct thread_tracker *threads, const struct tracked_thread *thread,
			     const struct system_event *event)
{
	struct tracked_cpu *cpu = cpu_of(threads, event);
	struct waker waker = { &cpu->cpu,
			       event->wakeup.by_waker ? event->current.tid : PID_UNKNOWN };

	context_describe_waker(&cpu->context, event, &waker);
	if (!event->wakeup.by_waker && !waker.completion.kind)
		waker.completion = relayed_completion(threads, thread, event->time_ns);
	return waker;
}

void threads_wake(struct thread_tracker *threads, const struct system_event *event)
{
	const struct wakeup *wakeup = &event->wakeup;
	struct tracked_thread *thread = tracked_thread_find(threads, wakeup->woken.tid);

	if (thread && wakeup->new_thread && thread->open.state != THREAD_RUNNABLE) {
		/* The last thread of that id ended unseen. */
		tracked_thread_disbelieve(threads, thread);
		tracked_thread_end(threads, thread, event->time_ns);
	}
	/* Without switches, a thread that was woken once would seem to wait for ever. */
	if (!wakeup->woken.tid || !threads->switches_seen)
		return;
	thread = thread_named(threads, &wakeup->woken, event);
	if (thread->open.state == THREAD_RUNNING) {
		/* One that is woken on its own CPU has not gone to sleep at all. */
		if (thread->open.cpu != &cpu_of(threads, event)->cpu)
			thread->early_waker = waker_of(threads, thread, event);
	} else if (thread->open.state != THREAD_RUNNABLE) {
		thread->open.waker = waker_of(threads, thread, event);
		tracked_thread_enter(threads, thread,
				     off_cpu(threads, THREAD_RUNNABLE, event->time_ns),
				     event->time_ns);
	}
}

void threads_set_state(struct thread_tracker *threads, const struct system_event *event)
{
	struct tracked_thread *thread = tracked_thread_of(threads, event->current.tid, event);

	tracked_thread_identify(thread, event->current);
	if (event->state == THREAD_ENDED)
		tracked_thread_end(threads, thread, event->time_ns);
	else if (event->state != thread->open.state)
		tracked_thread_enter(threads, thread, event->state, event->time_ns);
}

static void lose_idling(struct tracked_cpu *cpu, const struct system_event *event)
{
	if (event->lost.from_ns < event->time_ns)
		cpu->idle_since_ns = TIME_UNKNOWN;
	tracked_cpu_end_idling(cpu, event->time_ns);
	context_reset(&cpu->context);
}

void threads_lose(struct thread_tracker *threads, const struct system_event *event)
{
	const struct lost_interval *lost = &event->lost;
	struct tracked_cpu *cpu = event->cpu == EVERY_CPU ? NULL : cpu_of(threads, event);
	int64_t *until_ns = cpu ? &cpu->lost_until_ns : &threads->all_lost_until_ns;
	struct tracked_thread *thread, *next;

	if (lost->to_ns == TIME_UNKNOWN)
		return;
	*until_ns = MAX(*until_ns, lost->to_ns);
	threads->any_lost_until_ns = MAX(threads->any_lost_until_ns, lost->to_ns);
	array_each(other, threads->cpus)
		if (*other && (!cpu || *other == cpu))
			lose_idling(*other, event);
	for (thread = TAILQ_FIRST(&threads->known); thread; thread = next) {
		next = TAILQ_NEXT(thread, by_age);
		if (cpu && thread->open.cpu && thread != cpu->running)
			continue;
		/* If the loss was told late, what is still open is known only up to its start. */
		tracked_thread_enter(threads, thread, THREAD_UNKNOWN,
				     MAX(lost->from_ns, thread->open.begin_ns));
		thread->open.awaited.kind = COMPLETED_NOTHING;
	}
}

/* An application's event may be told late, so it proves nothing. NULL if its thread is unseen. */
static struct tracked_thread *catch_up_anywhere(struct thread_tracker *threads,
						const struct system_event *event)
{
	struct tracked_thread *thread = tracked_thread_find(threads, event->current.tid);

	if (thread)
		tracked_thread_cut(thread, event->time_ns);
	return thread;
}

/* The event proves that its thread is on its CPU. NULL for the idle task. */
struct tracked_thread *tracked_thread_catch_up(struct thread_tracker *threads,
					       const struct system_event *event)
{
	struct tracked_thread *thread;
	struct tracked_cpu *cpu;

	if (event->cpu == EVERY_CPU)
		return catch_up_anywhere(threads, event);
	cpu = cpu_of(threads, event);
	if (event->current.tid <= 0)
		return NULL;
	thread = tracked_thread_of(threads, event->current.tid, event);
	tracked_thread_identify(thread, event->current);
	if (thread->open.state == THREAD_RUNNING || !threads->switches_seen) {
		tracked_thread_cut(thread, event->time_ns);
		return thread;
	}
	tracked_thread_disbelieve(threads, thread);
	if (cpu->running)
		tracked_thread_disbelieve(threads, cpu->running);
	cpu->idle_since_ns = TIME_UNKNOWN;
	run(threads, thread, cpu, event->time_ns);
	return thread;
}

void threads_flush(struct thread_tracker *threads, int64_t now_ns)
{
	struct tracked_thread *thread;

	TAILQ_FOREACH(thread, &threads->known, by_age)
	tracked_thread_cut(thread, now_ns);
	TAILQ_FOREACH(thread, &threads->unknown, by_age)
	tracked_thread_cut(thread, now_ns);
	tracked_cpus_cut(threads, now_ns);
}

void threads_finish(const struct thread_tracker *threads, const struct outlet *outlet)
{
	if (threads->contradictions >= MANY_CONTRADICTIONS)
		outlet_note(outlet,
			    "%" PRIu64
			    " times, a thread left a CPU that it was not seen to get, so "
			    "switches are missing; that time is unknown, and in no CPU's figures",
			    threads->contradictions);
}
