/*
 * What is kept of a task beside what the tracker holds, and for longer: the older events of the GPU
 * scheduler name a job that has ended by its address, and one that waits by an ambiguous number.
 */
#pragma once

#include "source/tracepoints/role_engines.h"
#include "track/tasks.h"

struct job {
	struct task_key key;
	uint64_t task_id;
	const struct role_engine *engine; /* as far as it is known */
	int64_t pid;
	int64_t submit_ns;
	int64_t end_ns;
	const struct role_engine *mixed; /* what its events name, if that is several rings */
	bool begun;
	bool first_in_line;
	bool has_fence;
	struct fence fence;
	struct task_key entity;	 /* the client's queue that it came through; or all 0 */
	struct task_key alias;	 /* or all 0 */
	struct task_key awaited; /* the last job that it waited for; or all 0 */
	uint64_t awaited_id;
};

/* Start from { 0 }. A job's address is valid until the next one is added or removed. */
struct jobs {
	struct job *by_key;	 /* stb_ds map */
	struct namesakes *named; /* stb_ds map, by alias */
};

/* Replaces any earlier job with that key. */
struct job *jobs_add(struct jobs *jobs, struct task_key key, const struct task *task,
		     const struct role_engine *engine);
struct job *jobs_find(struct jobs *jobs, struct task_key key);
void jobs_remove(struct jobs *jobs, struct task_key key);
void jobs_free(struct jobs *jobs);

/* An alias serves from a job's submit to its begin, which is when it can be said to wait. */
void jobs_name(struct jobs *jobs, struct job *job, struct task_key alias);
void jobs_begin(struct jobs *jobs, struct job *job);
/* Of the jobs with that alias, the likeliest to wait for `producer`, which may be NULL. */
struct job *jobs_find_waiter(struct jobs *jobs, struct task_key alias, const struct job *producer);
