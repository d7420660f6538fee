#include "track/tracked_threads.h"

OUT_OF_LINE static struct tracked_cpu *new_cpu(int32_t number, const struct outlet *outlet)
{
	struct subject subject = { outlet->timeline->registry->cpu_count++, outlet->source,
				   outlet->timeline };
	struct tracked_cpu *cpu = xcalloc(1, sizeof(*cpu));

	*cpu = (struct tracked_cpu){
		{ subject, number }, outlet, NULL, TIME_UNKNOWN, TIME_UNKNOWN
	};
	return cpu;
}

struct tracked_cpu *tracked_cpu_numbered(struct thread_tracker *threads, int32_t number,
					 const struct outlet *outlet)
{
	struct tracked_cpu **cpu = array_slot(threads->cpus, number);

	return *cpu ?: (*cpu = new_cpu(number, outlet));
}

static inline void emit(const struct outlet *outlet, const struct thread_interval *interval,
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

void tracked_cpu_end_idling(struct tracked_cpu *cpu, int64_t time_ns)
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
static inline void emit_open(struct tracked_thread *thread, enum thread_state next, int64_t time_ns)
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
		tracked_cpu_end_idling(cpu, time_ns);
		cpu->idle_since_ns = time_ns;
	}
}

void tracked_cpus_cut(struct thread_tracker *threads, int64_t time_ns)
{
	array_each(cpu, threads->cpus)
		if (*cpu)
			tracked_cpu_cut(*cpu, time_ns);
}

static inline void set_state(struct thread_tracker *threads, struct tracked_thread *thread,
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

void tracked_thread_enter(struct thread_tracker *threads, struct tracked_thread *thread,
			  enum thread_state state, int64_t time_ns)
{
	emit_open(thread, state, time_ns);
	set_state(threads, thread, state);
}

void tracked_thread_disbelieve(struct thread_tracker *threads, struct tracked_thread *thread)
{
	set_state(threads, thread, THREAD_UNKNOWN);
}

void tracked_thread_end(struct thread_tracker *threads, struct tracked_thread *thread,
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

static void make_room(struct thread_tracker *threads, const struct system_event *event)
{
	struct tracked_thread *oldest = TAILQ_FIRST(&threads->unknown);

	if (!oldest) {
		oldest = TAILQ_FIRST(&threads->known);
		outlet_loss(event->outlet, TIME_UNKNOWN, 0,
			    "threads past the limit of %d at once are not followed all the time",
			    THREADS_MAX_ALIVE);
	}
	tracked_thread_end(threads, oldest, event->time_ns);
}

struct tracked_thread *tracked_thread_new(struct thread_tracker *threads, int64_t tid,
					  const struct system_event *event)
{
	const struct outlet *outlet = event->outlet;
	struct tracked_thread *thread;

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
