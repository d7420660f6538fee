/* Streams whose clocks are known to be linked share a timeline. Each timeline starts at 0. */
#pragma once

#include "base/arena.h"
#include "timeline/event.h"

struct registry;
struct sorter;
struct task_tracker;

struct timeline {
	uint32_t index;	   /* 0 is the main timeline; the others are unaligned with it */
	const char *clock; /* that of its streams */
	int64_t start_ns;  /* of `clock`, at time 0; TIME_UNKNOWN before the first packet */
	int64_t end_ns;	   /* the latest time seen so far */
	/* A ring that has wrapped keeps each CPU from a time of its own. This is the last of those.
	 */
	int64_t whole_from_ns;
	const char *wrapped_source; /* or NULL */
	/* The first switch, and the end of the input that has them if another goes on; else 0. */
	int64_t scheduled_from_ns, scheduled_until_ns;
	struct registry *registry;
	struct known_pid *pids; /* stb_ds map of those that have owned something, or have a name */
	struct clock **clocks;
	struct arena arena;
	/* What its streams share. These are the pipeline's. */
	struct sorter *sorter;
	struct task_tracker *tasks;
};

struct timeline *timeline_new(struct registry *registry, uint32_t index, const char *clock);
void timeline_free(struct timeline *timeline);
void timeline_start(struct timeline *timeline, int64_t start_ns);
struct clock *timeline_clock(struct timeline *timeline, uint32_t guest, const char *name);

/* Marks an owner whose pid was seen to end before, since it is then another process. */
struct owner timeline_owner(struct timeline *timeline, struct owner owner);
void timeline_end_process(struct timeline *timeline, int64_t pid, int64_t time_ns);
/* Where a file names processes apart from their threads. The name must have been interned. */
void timeline_name_process(struct timeline *timeline, int64_t pid, const char *name);
/* NULL if none was given. */
const char *timeline_process_name(const struct timeline *timeline, int64_t pid);
