/* What held a frame up: a chain from the thread that was late to what really took the time. */
#pragma once

#include "timeline/clock.h"
#include "timeline/thread.h"

/* Where the time went. docs/json.md says who a link's thread is for each. */
enum link_kind {
	LINK_UNKNOWN,
	LINK_CPU,
	LINK_PREEMPTED,
	LINK_THROTTLED,
	LINK_INTERRUPT,
	LINK_STORAGE,
	LINK_MEMORY,
	LINK_SLEEP,
	LINK_STOPPED,
	LINK_ENGINE,
	LINK_DISPLAY,
	LINK_DEVICE,
	LINK_WAIT, /* for the next link; never the last */
	LINK_KINDS,
};

static inline const char *link_kind_name(enum link_kind kind)
{
	static const char *const names[LINK_KINDS] = {
		"unknown", "cpu",     "preempted", "throttled", "interrupt", "storage", "memory",
		"sleep",   "stopped", "engine",	   "display",	"device",    "wait",
	};

	return names[kind];
}

/* Why a link's kind is unknown, or rests on less than proof. */
enum doubt {
	DOUBT_NONE,
	DOUBT_UNSEEN,	   /* the thread's state is not known for that time */
	DOUBT_ASLEEP,	   /* nothing has woken it yet */
	DOUBT_WAKEUP,	   /* its wake-up is not in the trace */
	DOUBT_WAKER,	   /* the wake-up does not say who made it */
	DOUBT_INTERRUPT,   /* nor which interrupt did */
	DOUBT_TIMEOUT,	   /* it gave up on something else */
	DOUBT_POLLING,	   /* it slept again and again */
	DOUBT_USUAL_WAKER, /* a wait that has not ended is taken to be the usual one */
	DOUBT_IDLE_CPU,	   /* it was ready to run, and its CPU idle */
	DOUBT_PASSED_OVER,
	DOUBT_TOO_DEEP,
	DOUBT_NOTHING_UNUSUAL,
	DOUBT_SUPPLY,	   /* whether the application or the driver is at fault */
	DOUBT_BUFFERS,	   /* likewise, as the trace does not show them */
	DOUBT_REQUESTS,	   /* likewise, as a firmware tells only of frames that it was asked for */
	DOUBT_HANDED_OVER, /* the frame was with a thread or an engine that the trace does not name
			    */
	DOUBT_TOO_MANY,
};

/* Of a longer silence, only the end is looked into. */
#define CHAIN_MAX_WINDOW_NS (10 * NS_PER_S)

enum { LINK_MAX_CALLS = 4, LINK_MAX_STRETCHES = 6, CHAIN_MAX_LINKS = 16 };

/* The part of a stack that is worth telling. Each function may be NULL. */
struct code_place {
	const struct function *function;
	const struct function *caller; /* the nearest of the program's own, if `function` is not */
	const struct function *calls[LINK_MAX_CALLS]; /* the outermost first */
	uint32_t samples;			      /* in `function`, of `all_samples` */
	uint32_t all_samples;
};

struct link {
	enum link_kind kind;
	enum doubt doubt;
	struct owner thread;  /* who is answerable; NO_OWNER if no thread is */
	bool has_namesakes;   /* other threads of its name had a part */
	bool in_crowd;	      /* so had threads of other names */
	bool pooled;	      /* a thread that is waited for stands for all its fellow workers */
	bool began_earlier;   /* than the time that is explained */
	int32_t priority;     /* of a thread that took the CPU */
	const char *resource; /* the disk, interrupt, cgroup, engine or device; or NULL */
	const char *detail;   /* in a few words, such as "a mutex"; or NULL */
	const struct stack *stack; /* where the thread waited or computed; or NULL */
	struct code_place place;
	const char *element; /* of a pipeline, that the thread was in; or NULL */
	int64_t duration_ns; /* or TIME_UNKNOWN */
	int64_t usual_ns;    /* for as many healthy frames; or TIME_UNKNOWN */
	int32_t cpu;	     /* on which the time was spent or awaited; or -1 */
	/* When the time was spent, in order. If there were more, the nearest are joined. */
	uint32_t stretch_count;
	struct link_stretch {
		int64_t begin_ns;
		int64_t end_ns;
	} stretches[LINK_MAX_STRETCHES];
};

/* Whether a link of this kind names another than the thread that lost the time. */
static inline bool link_blames_another(enum link_kind kind)
{
	return kind == LINK_PREEMPTED || kind == LINK_INTERRUPT || kind == LINK_ENGINE ||
	       kind == LINK_DISPLAY || kind == LINK_DEVICE;
}

static inline struct link link_of(enum link_kind kind, struct owner thread)
{
	return (struct link){ kind, .thread = thread, .duration_ns = TIME_UNKNOWN,
			      .usual_ns = TIME_UNKNOWN, .cpu = -1 };
}

/* Another user of the disk or the engine that was waited for. */
struct rival {
	struct owner thread;
	double amount; /* bytes, or an engine's ns; 0 if there is no rival */
	bool reads;
	bool estimated;
};

/* What the program itself called the work that took much of the time. */
struct marked_span {
	const char *name; /* NULL if there is none */
	struct owner thread;
	int64_t duration_ns;
};

/* Kinds of evidence, which nobody should be asked to record if the trace has them. */
enum {
	EVIDENCE_SWITCHES = 1 << 0,
	EVIDENCE_WAKEUPS = 1 << 1,
	EVIDENCE_WAKERS = 1 << 2,
	EVIDENCE_INTERRUPTS = 1 << 3,
	EVIDENCE_STACKS = 1 << 4,
	EVIDENCE_SAMPLES = 1 << 5,
};

struct chain {
	size_t count; /* at least 1 */
	struct link links[CHAIN_MAX_LINKS];
	int64_t begin_ns; /* of the time that it explains */
	int64_t end_ns;
	double frames;	       /* worth of work that was done in that time */
	bool overloaded;       /* the stream was slow frame after frame */
	bool against_healthy;  /* otherwise the cause is merely what took longest */
	struct link runner_up; /* its kind is unknown unless it took nearly as much */
	struct rival rival;
	unsigned evidence;
	int64_t healthy_ns; /* when one of the healthy frames came, if it is `against_healthy` */
	struct marked_span marked;
};

static inline const struct link *chain_cause(const struct chain *chain)
{
	return &chain->links[chain->count - 1];
}

/* The thread that lost the time to the cause; NO_OWNER if none is known. */
static inline struct owner chain_loser(const struct chain *chain)
{
	const struct link *cause = chain_cause(chain);

	return link_blames_another(cause->kind) && chain->count > 1 ? cause[-1].thread
								    : cause->thread;
}

static inline bool chain_has_thread(const struct chain *chain, int64_t tid)
{
	for (size_t i = 0; i < chain->count; i++)
		if (chain->links[i].thread.tid == tid)
			return true;
	return false;
}
