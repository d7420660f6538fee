/* Threads and CPUs, and the intervals into which the scheduler cuts their time. */
#pragma once

#include "timeline/fence.h"
#include "timeline/stack.h"
#include "timeline/subject.h"

#define PID_UNKNOWN INT64_C(-1)

/* Whom an event belongs to. Where a trace names only threads, pid repeats tid. */
struct owner {
	int64_t pid;
	int64_t tid;
	const char *name; /* or NULL */
	/* Tells apart processes with one pid: its start or the end of the one before; else 0. */
	uint64_t started_ns;
};

#define NO_OWNER ((struct owner){ PID_UNKNOWN, PID_UNKNOWN, NULL })

static inline struct owner owner_with_pid(struct owner thread)
{
	thread.pid = thread.pid == PID_UNKNOWN ? thread.tid : thread.pid;
	return thread;
}

struct cpu {
	struct subject subject;
	uint32_t number;
};

/*
 * Unlike other subjects, a thread lasts only until its last interval has been delivered. Its
 * subject.id then goes to another. A thread that reuses a tid is a new subject.
 */
struct thread {
	struct subject subject;
	uint64_t serial;       /* unique in the pipeline, and never 0 */
	struct owner identity; /* its pid is PID_UNKNOWN unless the trace names its process */
	bool handles_frames;
};

enum thread_state {
	THREAD_UNKNOWN,
	THREAD_RUNNING,
	THREAD_RUNNABLE,
	THREAD_SLEEPING,
	THREAD_UNINTERRUPTIBLE,
	THREAD_STOPPED,
	THREAD_ENDED, /* only ever as the next state */
};

static inline const char *thread_state_name(enum thread_state state)
{
	static const char *const names[] = { "unknown",		"running", "runnable", "sleeping",
					     "uninterruptible", "stopped", "ended" };

	return names[state];
}

static inline bool thread_state_is_asleep(enum thread_state state)
{
	return state >= THREAD_SLEEPING && state <= THREAD_STOPPED;
}

/* The kernel counts priorities downwards. Those below this are real-time ones. */
enum { FIRST_FAIR_PRIORITY = 100 };

static inline bool is_real_time(int32_t priority)
{
	return priority < FIRST_FAIR_PRIORITY;
}

/* In an interrupt, the thread that has the CPU is a bystander. */
enum irq_context { IRQ_CONTEXT_UNKNOWN, IRQ_CONTEXT_NONE, IRQ_CONTEXT_SOFT, IRQ_CONTEXT_HARD };

/* Something that the kernel finished just before it woke a thread, and so what that awaited. */
struct completion {
	enum completion_kind {
		COMPLETED_NOTHING,
		COMPLETED_TIMER,
		COMPLETED_REQUEST, /* to a disk */
		COMPLETED_FRAME,   /* from a camera */
		COMPLETED_JOB,	   /* on an engine */
		COMPLETED_VBLANK,
		COMPLETED_INTERRUPT, /* of some other device */
	} kind;
	const char *name;   /* of the disk, stream, engine or interrupt; NULL if unknown */
	struct fence fence; /* of a job; its context is 0 if there is none */
};

/* What ended a sleep. */
struct waker {
	const struct cpu *cpu; /* NULL if the wake-up was not seen */
	int64_t tid; /* of the thread that had that CPU; PID_UNKNOWN if it means nothing */
	enum irq_context context;
	struct completion completion;
};

struct interrupt_time {
	int64_t ns;
	const char *handler; /* the one that took most of it */
};

/* How a thread's cgroup stands with its quota of CPU time. */
struct quota {
	bool watched;	    /* otherwise nothing is known */
	const char *cgroup; /* NULL unless it has run out just now */
	const char *limit;  /* in words */
};

/*
 * A thread was in one state from `begin_ns` to the event's time. One that goes on is cut where its
 * time so far is needed, and then has its own state as the next.
 */
struct thread_interval {
	const struct thread *thread; /* NULL for a CPU that was idle */
	const struct cpu *cpu;	     /* while it ran, if that is known; otherwise NULL */
	int64_t begin_ns;
	enum thread_state state;
	enum thread_state next_state;
	int32_t priority;
	bool ends_with_frame;		  /* that it handled */
	const struct cpu *queue;	  /* that it waits for, if it was moved to it or from it */
	struct interrupt_time interrupts; /* of the time on a CPU */
	struct quota quota;
	struct completion awaited; /* where the thread itself says so, as for a fence */
	struct waker waker;
	const struct stack *stack; /* where it went to sleep; or NULL */
};

/* How a thread spent a stretch of time. The parts need not add up: the rest is unknown. */
struct thread_time {
	int64_t running_ns;
	int64_t sleeping_ns;
	int64_t fence_ns;     /* waiting for a fence */
	int64_t preempted_ns; /* ready to run, with no CPU */
};
