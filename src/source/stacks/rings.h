/* The perf events that take stacks, and their rings on each CPU. */
#pragma once

#include "source/source.h"
#include "source/stacks/perf_backlog.h"

struct rings_plan {
	int64_t period_ns;	    /* between a busy CPU's samples */
	bool blocked;		    /* also take the stacks of threads that go to sleep */
	uint64_t switch_tracepoint; /* if ftrace tells of switches; with 0, these rings must */
};

struct rings {
	struct perf_layout layout;
	struct ring *list;
};

/* Start from { 0 }. Says in `probe` why not, if it fails; close it even then. */
int rings_open(struct rings *rings, struct rings_plan plan, struct probe *probe);
void rings_close(struct rings *rings);
/* Makes the epoll descriptor readable whenever a ring is half full. */
void rings_watch(const struct rings *rings, int epoll_fd);
void rings_enable(const struct rings *rings, bool enabled);

/* Moves all their records to the backlog, and reports what the kernel lost. */
void rings_drain(struct rings *rings, struct perf_backlog *backlog, struct packet_sink *sink);
/* After the last of that: a ring counts its losses only when it next takes a record. */
void rings_finish(const struct rings *rings, struct packet_sink *sink);
