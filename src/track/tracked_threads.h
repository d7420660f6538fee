/* The thread tracker's table, and the intervals that it emits. Only that tracker includes it. */
#pragma once

#include <sys/queue.h>

#include "timeline/outlet.h"
#include "track/cpu_context.h"

/* With more alive, the one that has been still for longest counts as ended. */
enum { THREADS_MAX_ALIVE = 32768 };

enum { BUCKETS = 4096 };

struct tracked_thread {
	struct thread thread;
	const struct outlet *outlet;
	struct thread_interval open;
	char name[THREAD_NAME_SIZE];
	/* A wake-up may overtake a thread that is about to sleep. */
	struct waker early_waker;
	uint64_t quota_reading;		/* the one that `open.quota` is from */
	const struct stack *next_stack; /* told before the switch that it belongs to */
	LIST_ENTRY(tracked_thread) in_bucket;
	TAILQ_ENTRY(tracked_thread) by_age;
};

TAILQ_HEAD(thread_list, tracked_thread);

struct tracked_cpu {
	struct cpu cpu;
	const struct outlet *outlet;
	struct tracked_thread *running; /* NULL if it idles, or that is unknown */
	int64_t idle_since_ns;		/* or TIME_UNKNOWN */
	int64_t lost_until_ns;
	struct cpu_context context;
};

struct thread_tracker {
	LIST_HEAD(, tracked_thread) by_tid[BUCKETS];
	/* The longest unchanged first. They are apart so that a loss costs only what it spoils. */
	struct thread_list known, unknown;
	size_t count;
	struct tracked_cpu **cpus; /* by number, with holes */
	int64_t any_lost_until_ns;
	int64_t all_lost_until_ns;
	bool switches_seen;
	uint64_t contradictions; /* switches away from another thread than had the CPU */
	uint64_t quota_reading;
	struct last_completion {
		struct completion completion;
		int64_t time_ns;
		int64_t previous_ns; /* of the one before, of its kind */
	} last_completions[COMPLETED_INTERRUPT + 1];
};

/* To cut is to emit the time so far. To catch up is to cut the event's own thread. */
struct tracked_cpu *tracked_cpu_numbered(struct thread_tracker *threads, int32_t number,
					 const struct outlet *outlet);
void tracked_cpus_cut(struct thread_tracker *threads, int64_t time_ns);
void tracked_cpu_cut(struct tracked_cpu *cpu, int64_t time_ns);
void tracked_thread_cut(struct tracked_thread *thread, int64_t time_ns);
void tracked_cpu_end_idling(struct tracked_cpu *cpu, int64_t time_ns);

struct tracked_thread *tracked_thread_new(struct thread_tracker *threads, int64_t tid,
					  const struct system_event *event);
void tracked_thread_enter(struct thread_tracker *threads, struct tracked_thread *thread,
			  enum thread_state state, int64_t time_ns);
/* An event contradicts the thread's state, so a change was missed, at an unknown time. */
void tracked_thread_disbelieve(struct thread_tracker *threads, struct tracked_thread *thread);
void tracked_thread_end(struct thread_tracker *threads, struct tracked_thread *thread,
			int64_t time_ns);
void tracked_thread_identify(struct tracked_thread *thread, struct owner current);
struct tracked_thread *tracked_thread_catch_up(struct thread_tracker *threads,
					       const struct system_event *event);

static inline struct tracked_cpu *cpu_of(struct thread_tracker *threads,
					 const struct system_event *event)
{
	return tracked_cpu_numbered(threads, event->cpu, event->outlet);
}

static inline struct tracked_thread *tracked_thread_find(const struct thread_tracker *threads,
							 int64_t tid)
{
	struct tracked_thread *thread = LIST_FIRST(&threads->by_tid[(uint64_t)tid % BUCKETS]);

	while (thread && thread->thread.identity.tid != tid)
		thread = LIST_NEXT(thread, in_bucket);
	return thread;
}

/* Valid until the next call. */
static inline struct tracked_thread *tracked_thread_of(struct thread_tracker *threads, int64_t tid,
						       const struct system_event *event)
{
	return tracked_thread_find(threads, tid) ?: tracked_thread_new(threads, tid, event);
}
