#include "output/perfetto/sched.h"
#include "output/encode/protobuf.h"

#define BUNDLE_SIZE (16 * KIB)

/* Field numbers, by message, from Perfetto's schema. */
enum { PACKET_FTRACE_EVENTS = 1, PACKET_PROCESS_TREE = 2 };
enum { BUNDLE_CPU = 1, BUNDLE_EVENT = 2 };
enum {
	FTRACE_TIMESTAMP = 1,
	FTRACE_PID = 2,
	FTRACE_SWITCH = 4,
	FTRACE_FLAGS = 5,
	FTRACE_WAKING = 20
};
enum { SWITCH_PREVIOUS = 1, SWITCH_PREVIOUS_STATE = 4, SWITCH_NEXT = 5 };
enum { WAKING_THREAD = 1, WAKING_SUCCESS = 4 };
enum { TREE_THREADS = 2, TREE_THREAD_ID = 1, TREE_THREAD_PROCESS = 3 };

/* The kernel's common_flags, and the bits of prev_state that all its versions share. */
static const unsigned context_flags[] = { [IRQ_CONTEXT_SOFT] = 0x10, [IRQ_CONTEXT_HARD] = 0x08 };
static const unsigned state_bits[] = { [THREAD_UNKNOWN] = 0x1,
				       [THREAD_SLEEPING] = 0x1,
				       [THREAD_UNINTERRUPTIBLE] = 0x2,
				       [THREAD_STOPPED] = 0x4,
				       [THREAD_ENDED] = 0x20 };

/* A thread's turn on a CPU, or the idle task's. */
struct turn {
	int64_t tid;
	const char *name;
	int32_t priority;
	enum thread_state next_state;
	int64_t end_ns;
};

struct sched_cpu {
	bool started;
	struct turn last;
	struct buffer events;
};

static const struct turn idle = { 0, "swapper", 120, THREAD_RUNNABLE };

static struct turn turn_of(const struct event *event)
{
	const struct thread_interval *interval = event->interval;
	struct turn turn = idle;

	if (interval->thread)
		turn = (struct turn){ event->owner.tid, event->owner.name, interval->priority };
	turn.next_state = interval->next_state;
	turn.end_ns = event->time_ns;
	return turn;
}

static void write_bundle(struct perfetto_sched *sched, struct sched_cpu *cpu)
{
	if (!cpu->events.size)
		return;
	protobuf_varint(&cpu->events, BUNDLE_CPU, cpu - sched->cpus);
	perfetto_put_packet(sched->file, PACKET_FTRACE_EVENTS, buffer_text(&cpu->events));
	cpu->events.size = 0;
}

static size_t open_event(const struct perfetto_sched *sched, struct buffer *out, int64_t time_ns,
			 int64_t tid)
{
	size_t event = protobuf_open(out, BUNDLE_EVENT);

	protobuf_varint(out, FTRACE_TIMESTAMP, MAX(sched->file->start_ns + time_ns, 0));
	protobuf_varint(out, FTRACE_PID, tid);
	return event;
}

static void close_event(struct perfetto_sched *sched, struct sched_cpu *cpu, size_t event)
{
	protobuf_close(&cpu->events, event);
	if (cpu->events.size > BUNDLE_SIZE)
		write_bundle(sched, cpu);
}

/* Its name, id and priority are three fields in a row. */
static void put_thread(struct buffer *out, unsigned first_field, const struct turn *turn)
{
	protobuf_string(out, first_field, turn->name);
	protobuf_varint(out, first_field + 1, turn->tid);
	protobuf_varint(out, first_field + 2, turn->priority);
}

static void switch_to(struct perfetto_sched *sched, struct sched_cpu *cpu, struct turn next,
		      int64_t time_ns)
{
	struct buffer *out = &cpu->events;
	size_t event = open_event(sched, out, time_ns, cpu->last.tid);
	size_t change = protobuf_open(out, FTRACE_SWITCH);

	put_thread(out, SWITCH_PREVIOUS, &cpu->last);
	protobuf_varint(out, SWITCH_PREVIOUS_STATE, state_bits[cpu->last.next_state]);
	put_thread(out, SWITCH_NEXT, &next);
	protobuf_close(out, change);
	close_event(sched, cpu, event);
	cpu->last = next;
}

static struct sched_cpu *cpu_of(struct perfetto_sched *sched, const struct cpu *subject)
{
	struct sched_cpu *cpu = array_slot(sched->cpus, subject->number);

	if (!cpu->started)
		cpu->last = idle;
	cpu->started = true;
	return cpu;
}

static void add_turn(struct perfetto_sched *sched, const struct event *event)
{
	struct sched_cpu *cpu = cpu_of(sched, event->interval->cpu);
	int64_t begin_ns = event->interval->begin_ns;
	struct turn turn = turn_of(event);

	/* Perfetto has no word for a CPU whose thread is unknown. */
	if (cpu->last.tid && cpu->last.end_ns != begin_ns)
		switch_to(sched, cpu, idle, cpu->last.end_ns);
	if (cpu->last.tid != turn.tid || (turn.tid && cpu->last.next_state != THREAD_RUNNING))
		switch_to(sched, cpu, turn, begin_ns);
	cpu->last = turn;
}

static void add_waking(struct perfetto_sched *sched, const struct event *event)
{
	const struct waker *waker = &event->interval->waker;
	struct sched_cpu *cpu = cpu_of(sched, waker->cpu);
	struct turn woken = turn_of(event);
	struct buffer *out = &cpu->events;
	size_t opened = open_event(sched, out, event->time_ns, MAX(waker->tid, 0)), waking;

	if (waker->context != IRQ_CONTEXT_UNKNOWN)
		protobuf_varint(out, FTRACE_FLAGS, context_flags[waker->context]);
	waking = protobuf_open(out, FTRACE_WAKING);
	put_thread(out, WAKING_THREAD, &woken);
	protobuf_varint(out, WAKING_SUCCESS, 1);
	protobuf_close(out, waking);
	close_event(sched, cpu, opened);
}

static void announce_process(struct perfetto_sched *sched, const struct thread *thread)
{
	uint64_t *announced = array_slot(sched->announced, thread->subject.id);
	struct buffer tree = { 0 };
	size_t entry;

	if (*announced == thread->serial || thread->identity.pid == PID_UNKNOWN)
		return;
	*announced = thread->serial;
	entry = protobuf_open(&tree, TREE_THREADS);
	protobuf_varint(&tree, TREE_THREAD_ID, thread->identity.tid);
	protobuf_varint(&tree, TREE_THREAD_PROCESS, thread->identity.pid);
	protobuf_close(&tree, entry);
	perfetto_put_packet(sched->file, PACKET_PROCESS_TREE, buffer_text(&tree));
	buffer_free(&tree);
}

void perfetto_sched_add(struct perfetto_sched *sched, const struct event *event)
{
	const struct thread_interval *interval = event->interval;

	if (interval->thread)
		announce_process(sched, interval->thread);
	if (interval->cpu)
		add_turn(sched, event);
	else if (interval->waker.cpu && interval->next_state == THREAD_RUNNABLE)
		add_waking(sched, event);
}

void perfetto_sched_end(struct perfetto_sched *sched)
{
	array_each(cpu, sched->cpus) {
		if (cpu->last.tid)
			switch_to(sched, cpu, idle, cpu->last.end_ns);
		write_bundle(sched, cpu);
		buffer_free(&cpu->events);
	}
	arrfree(sched->cpus);
	arrfree(sched->announced);
}
