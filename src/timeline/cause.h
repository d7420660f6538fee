/* What held a frame up: a chain from the thread that was late to what really took the time. */
#pragma once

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

struct link {
	enum link_kind kind;
	struct owner thread;	   /* who is answerable; NO_OWNER if no thread is */
	const char *resource;	   /* the disk, interrupt, cgroup, engine or device; or NULL */
	const struct stack *stack; /* where the thread waited or computed; or NULL */
	int64_t duration_ns;	   /* or TIME_UNKNOWN */
	int64_t usual_ns;	   /* for as many healthy frames; or TIME_UNKNOWN */
	int32_t cpu;		   /* on which the time was spent or awaited; or -1 */
};
