/* Tells apart the processes that had one pid in turn. Start from { 0 }. */
#pragma once

#include "timeline/event.h"

struct process_identity {
	uint64_t serial; /* one for each process; 0 for an event that has none */
	int64_t pid;
	const char *name; /* its main thread's, once that has been seen; or NULL */
};

struct processes {
	struct pid_use *by_pid;
	uint64_t last_serial;
	uint64_t uses;
};

/* The process that the event's owner is. */
struct process_identity processes_identify(struct processes *processes, const struct event *event);
void processes_free(struct processes *processes);
