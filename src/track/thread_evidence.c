#include "track/thread_evidence.h"
#include "track/tracked_threads.h"

/* A stretch on a CPU is cut once handlers have had this much of it, to show when they ran. */
#define MAX_INTERRUPTED_NS (2 * NS_PER_MS)

void threads_migrate(struct thread_tracker *threads, const struct system_event *event)
{
	const struct migration *migration = &event->migration;
	struct tracked_thread *thread = tracked_thread_find(threads, migration->tid);

	if (!thread || thread->open.state != THREAD_RUNNABLE)
		return;
	thread->open.queue =
		&tracked_cpu_numbered(threads, migration->from_cpu, event->outlet)->cpu;
	tracked_thread_cut(thread, event->time_ns);
	thread->open.queue = &tracked_cpu_numbered(threads, migration->to_cpu, event->outlet)->cpu;
}

void threads_see_stack(struct thread_tracker *threads, const struct system_event *event)
{
	struct tracked_thread *thread = tracked_thread_find(threads, event->current.tid);
	struct event sample = { EVENT_STACK, event->time_ns, .owner = event->current };

	if (thread)
		tracked_thread_identify(thread, event->current);
	if (!event->stack.blocks) {
		sample.owner = owner_with_pid(thread ? thread->thread.identity : event->current);
		/* An exec may have renamed it since its last switch. */
		sample.owner.name = event->current.name ?: sample.owner.name;
		sample.stack = (struct stack_sample){ event->stack.stack, event->stack.event,
						      event->stack.weight, event->cpu };
		outlet_emit(event->outlet, &sample);
	} else if (thread && thread->open.state == THREAD_RUNNING) {
		thread->next_stack = event->stack.stack;
	} else if (thread && thread_state_is_asleep(thread->open.state)) {
		thread->open.stack = thread->open.stack ?: event->stack.stack;
	}
}

void threads_complete(struct thread_tracker *threads, const struct system_event *event,
		      struct completion completion)
{
	struct last_completion *last = &threads->last_completions[completion.kind];

	context_complete(&cpu_of(threads, event)->context, event, completion);
	*last = (struct last_completion){ completion, event->time_ns, last->time_ns };
}

void threads_interrupt(struct thread_tracker *threads, const struct system_event *event)
{
	struct tracked_cpu *cpu = cpu_of(threads, event);

	context_interrupt(&cpu->context, event);
	if (cpu->context.total_ns >= MAX_INTERRUPTED_NS)
		tracked_cpu_cut(cpu, event->time_ns);
}

void threads_spend_quota(struct thread_tracker *threads, const struct system_event *event)
{
	struct tracked_thread *thread = tracked_thread_find(threads, event->spent.tid);

	threads->quota_reading += !event->spent.tid;
	if (thread) {
		thread->open.quota = event->spent.quota;
		thread->quota_reading = threads->quota_reading;
	}
}

void threads_await_fence(struct thread_tracker *threads, const struct system_event *event)
{
	const struct fence_wait *wait = &event->fence_wait;
	struct tracked_thread *thread = tracked_thread_catch_up(threads, event);

	if (thread)
		thread->open.awaited =
			(struct completion){ wait->begins ? COMPLETED_JOB : COMPLETED_NOTHING,
					     wait->driver, dma_fence(wait->context, wait->seqno) };
}

void threads_handle_frame(struct thread_tracker *threads, const struct system_event *event)
{
	struct tracked_thread *thread = tracked_thread_find(threads, event->current.tid);

	if (thread)
		thread->open.ends_with_frame = true;
	thread = tracked_thread_catch_up(threads, event);
	if (thread) {
		thread->thread.handles_frames = true;
		thread->open.awaited.kind = COMPLETED_NOTHING;
	}
	tracked_cpus_cut(threads, event->time_ns);
}

struct owner threads_owner(const struct thread_tracker *threads, const struct system_event *event)
{
	const struct tracked_thread *thread = tracked_thread_find(threads, event->current.tid);
	struct owner owner = event->current;

	if (thread && thread->thread.identity.name)
		owner.name = thread->thread.identity.name;
	return owner;
}
