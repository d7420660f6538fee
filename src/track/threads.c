#include "track/threads.h"
#include "track/tracked_threads.h"

/* The most that a wake-up takes to be logged by another CPU. */
#define RELAY_NS (200 * NS_PER_US)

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

struct tracked_cpu *tracked_cpu_numbered(struct thread_tracker *threads, int32_t number,
					 const struct outlet *outlet)
{
	struct tracked_cpu **cpu = array_slot(threads->cpus, (size_t)number);

	if (!*cpu) {
		struct subject subject = { outlet->timeline->registry->cpu_count++, outlet->source,
					   outlet->timeline };

		*cpu = xcalloc(1, sizeof(**cpu));
		**cpu = (struct tracked_cpu){
			{ subject, number }, outlet, NULL, TIME_UNKNOWN, TIME_UNKNOWN
		};
	}
	return *cpu;
}

static void emit(const struct outlet *outlet, const struct thread_interval *interval,
		 int64_t end_ns)
{
	struct event event;

	/* This runs for every switch, so the rest of the large union is left alone. */
	event.kind = EVENT_THREAD;
	event.time_ns = end_ns;
	event.owner = interval->thread ? owner_with_pid(interval->thread->identity) : NO_OWNER;
	event.interval = interval;
	outlet_emit(outlet, &event);
}

static void end_idling(struct tracked_cpu *cpu, int64_t time_ns)
{
	struct thread_interval idle = { .cpu = &cpu->cpu,
					.begin_ns = cpu->idle_since_ns,
					.state = THREAD_RUNNING,
					.next_state = THREAD_RUNNABLE };

	if (idle.begin_ns != TIME_UNKNOWN) {
		idle.interrupts = context_take_time(&cpu->context, time_ns);
		emit(cpu->outlet, &idle, time_ns);
	}
	cpu->idle_since_ns = TIME_UNKNOWN;
}

static struct thread_list *list_for(struct thread_tracker *threads, enum thread_state state)
{
	return state == THREAD_UNKNOWN ? &threads->unknown : &threads->known;
}

static struct tracked_cpu *cpu_under(const struct tracked_thread *thread)
{
	return container_of(thread->open.cpu, struct tracked_cpu, cpu);
}

static void leave_cpu(struct tracked_thread *thread)
{
	if (thread->open.cpu)
		cpu_under(thread)->running = NULL;
	thread->open.cpu = NULL;
}

/* Emits the thread's time so far, in the state that it is in. */
static void emit_open(struct tracked_thread *thread, enum thread_state next, int64_t time_ns)
{
	thread->open.next_state = next;
	if (thread->open.cpu)
		thread->open.interrupts = context_take_time(&cpu_under(thread)->context, time_ns);
	if (time_ns > thread->open.begin_ns || next != thread->open.state ||
	    thread->open.ends_with_frame)
		emit(thread->outlet, &thread->open, time_ns);
	thread->open.begin_ns = time_ns;
	thread->open.waker.cpu = NULL;
	thread->open.ends_with_frame = false;
}

void tracked_thread_cut(struct tracked_thread *thread, int64_t time_ns)
{
	emit_open(thread, thread->open.state, time_ns);
}

void tracked_cpu_cut(struct tracked_cpu *cpu, int64_t time_ns)
{
	if (cpu->running) {
		tracked_thread_cut(cpu->running, time_ns);
	} else if (cpu->idle_since_ns != TIME_UNKNOWN && cpu->idle_since_ns < time_ns) {
		end_idling(cpu, time_ns);
		cpu->idle_since_ns = time_ns;
	}
}

void tracked_cpus_cut(struct thread_tracker *threads, int64_t time_ns)
{
	array_each(cpu, threads->cpus)
		if (*cpu)
			tracked_cpu_cut(*cpu, time_ns);
}

static void set_state(struct thread_tracker *threads, struct tracked_thread *thread,
		      enum thread_state state)
{
	leave_cpu(thread);
	TAILQ_REMOVE(list_for(threads, thread->open.state), thread, by_age);
	TAILQ_INSERT_TAIL(list_for(threads, state), thread, by_age);
	thread->open.state = state;
	thread->open.stack = thread_state_is_asleep(state) ? thread->next_stack : NULL;
	thread->next_stack = NULL;
	thread->open.queue = NULL;
}

static void enter(struct thread_tracker *threads, struct tracked_thread *thread,
		  enum thread_state state, int64_t time_ns)
{
	emit_open(thread, state, time_ns);
	set_state(threads, thread, state);
}

/* An event contradicts the thread's state, so a change was missed, at an unknown time. */
static void disbelieve(struct thread_tracker *threads, struct tracked_thread *thread)
{
	set_state(threads, thread, THREAD_UNKNOWN);
}

static void end_thread(struct thread_tracker *threads, struct tracked_thread *thread,
		       int64_t time_ns)
{
	emit_open(thread, THREAD_ENDED, time_ns);
	leave_cpu(thread);
	TAILQ_REMOVE(list_for(threads, thread->open.state), thread, by_age);
	LIST_REMOVE(thread, in_bucket);
	threads->count--;
	registry_return_thread_id(thread->outlet->timeline->registry, thread->thread.subject.id);
	free(thread);
}

struct tracked_thread *tracked_thread_find(const struct thread_tracker *threads, int64_t tid)
{
	struct tracked_thread *thread = LIST_FIRST(&threads->by_tid[(uint64_t)tid % BUCKETS]);

	while (thread && thread->thread.identity.tid != tid)
		thread = LIST_NEXT(thread, in_bucket);
	return thread;
}

static void make_room(struct thread_tracker *threads, const struct system_event *event)
{
	struct tracked_thread *oldest = TAILQ_FIRST(&threads->unknown);

	if (!oldest) {
		oldest = TAILQ_FIRST(&threads->known);
		outlet_loss(event->outlet, TIME_UNKNOWN, 0,
			    "threads past the limit of %d at once are not followed all the time",
			    THREADS_MAX_ALIVE);
	}
	end_thread(threads, oldest, event->time_ns);
}

/* Valid until the next call. */
static struct tracked_thread *thread_of(struct thread_tracker *threads, int64_t tid,
					const struct system_event *event)
{
	struct tracked_thread *thread = tracked_thread_find(threads, tid);
	const struct outlet *outlet = event->outlet;

	if (thread)
		return thread;
	if (threads->count == THREADS_MAX_ALIVE)
		make_room(threads, event);
	thread = xcalloc(1, sizeof(*thread));
	thread->thread.subject =
		(struct subject){ registry_take_thread_id(outlet->timeline->registry),
				  outlet->source, outlet->timeline };
	thread->thread.serial = ++outlet->timeline->registry->last_thread_serial;
	thread->thread.identity = (struct owner){ PID_UNKNOWN, tid };
	thread->outlet = outlet;
	thread->open = (struct thread_interval){ &thread->thread, .begin_ns = event->time_ns };
	LIST_INSERT_HEAD(&threads->by_tid[(uint64_t)tid % BUCKETS], thread, in_bucket);
	TAILQ_INSERT_TAIL(&threads->unknown, thread, by_age);
	threads->count++;
	return thread;
}

static struct tracked_thread *thread_named(struct thread_tracker *threads,
					   const struct named_thread *named,
					   const struct system_event *event)
{
	struct tracked_thread *thread = thread_of(threads, named->tid, event);

	if (named->name[0] && memcmp(thread->name, named->name, THREAD_NAME_SIZE) != 0) {
		memcpy(thread->name, named->name, THREAD_NAME_SIZE);
		thread->thread.identity.name = outlet_intern(
			event->outlet,
			text_until_nul((struct text){ named->name, THREAD_NAME_SIZE }));
	}
	thread->open.priority = named->priority;
	if (thread->quota_reading != threads->quota_reading)
		thread->open.quota = (struct quota){ .watched = true };
	return thread;
}

void tracked_thread_identify(struct tracked_thread *thread, struct owner current)
{
	struct owner *identity = &thread->thread.identity;

	if (current.tid != identity->tid)
		return;
	if (current.pid != PID_UNKNOWN)
		identity->pid = current.pid;
	/* A trace's table of names may be from before or after a reuse of the id. */
	if (!identity->name)
		identity->name = current.name;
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
		enter(threads, thread, THREAD_UNKNOWN, time_ns);
		return;
	}
	enter(threads, thread, THREAD_RUNNING, time_ns);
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
	if (cpu->running && cpu->running != thread)
		disbelieve(threads, cpu->running);
	if (!thread) {
		end_idling(cpu, event->time_ns);
		return;
	}
	cpu->idle_since_ns = TIME_UNKNOWN;
	tracked_thread_identify(thread, event->current);
	if (cpu->running != thread)
		disbelieve(threads, thread);
	if (change->previous_state == THREAD_ENDED)
		end_thread(threads, thread, event->time_ns);
	else
		enter(threads, thread, off_cpu(threads, change->previous_state, event->time_ns),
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
		disbelieve(threads, thread);
	} else if (thread_state_is_asleep(thread->open.state) && thread->early_waker.cpu) {
		thread->open.waker = thread->early_waker;
		enter(threads, thread, THREAD_RUNNABLE, thread->open.begin_ns);
	}
	run(threads, thread, cpu, event->time_ns);
}

void threads_switch(struct thread_tracker *threads, const struct system_event *event)
{
	struct tracked_cpu *cpu = cpu_of(threads, event);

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
		disbelieve(threads, thread);
		end_thread(threads, thread, event->time_ns);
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
		enter(threads, thread, off_cpu(threads, THREAD_RUNNABLE, event->time_ns),
		      event->time_ns);
	}
}

static void lose_idling(struct tracked_cpu *cpu, const struct system_event *event)
{
	if (event->lost.from_ns < event->time_ns)
		cpu->idle_since_ns = TIME_UNKNOWN;
	end_idling(cpu, event->time_ns);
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
		enter(threads, thread, THREAD_UNKNOWN, MAX(lost->from_ns, thread->open.begin_ns));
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
	thread = thread_of(threads, event->current.tid, event);
	tracked_thread_identify(thread, event->current);
	if (thread->open.state == THREAD_RUNNING || !threads->switches_seen) {
		tracked_thread_cut(thread, event->time_ns);
		return thread;
	}
	disbelieve(threads, thread);
	if (cpu->running)
		disbelieve(threads, cpu->running);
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
