/* The threads that have run lately, and what their processes have mapped. */
#pragma once

#include "source/stacks/objects.h"
#include "timeline/system_event.h"

enum { PROCESS_TABLE_MAX_THREADS = 32768, PROCESS_TABLE_MAX_MAPPINGS = 262144 };

/* simpleperf gives an app's whole name, where the kernel keeps 15 letters. */
enum { PROCESS_THREAD_NAME_SIZE = 64 };

struct process {
	int32_t pid;
	struct code_mapping *mappings; /* by address */
	bool complete;		       /* if not, it has mappings that no record told of */
	struct job *job;	       /* that reads its maps */
	unsigned threads;
};

struct process_thread {
	int32_t tid;
	int32_t pid;
	struct process *process; /* NULL once it has exited */
	char name[PROCESS_THREAD_NAME_SIZE];
	bool named;	 /* as far as it can be */
	bool announced;	 /* under this name, to another stream */
	struct job *job; /* that reads its name */
	int64_t seen_ns;
};

enum { PROCESS_TABLE_RECENT = 64 };

/* Start from { objects }. */
struct process_table {
	struct objects *objects;
	struct thread_entry *by_tid;
	struct process_thread
		*recent[PROCESS_TABLE_RECENT]; /* in front of that map, which is slower */
	struct process_entry *by_pid;
	size_t mapping_count;
};

void process_table_free(struct process_table *table);
/* Adds it if it is new. */
struct process_thread *process_table_thread(struct process_table *table, int32_t pid, int32_t tid,
					    int64_t time_ns);
/* For FORK, COMM, MMAP, MMAP2 and EXIT. */
void process_table_follow(struct process_table *table, const struct perf_record *record);
/* Records are missing, so any name or mapping may have changed. */
void process_table_doubt(struct process_table *table);
/*
 * Forgets live threads that have not been seen since `alive_ns`, exited ones not since `exited_ns`,
 * and the objects that only they used. A thread that runs again is looked up again.
 */
void process_table_sweep(struct process_table *table, int64_t alive_ns, int64_t exited_ns);
bool process_table_is_full(const struct process_table *table);
/* Whether it will soon be full again. */
bool process_table_is_crowded(const struct process_table *table);

/* Adds a mapping from /proc, unless records have told of those addresses. */
void process_fill_in(struct process_table *table, struct process *process,
		     struct code_mapping mapping);
/* NULL if there is none. Valid until the process's mappings change. */
struct code_mapping *process_mapping(const struct process *process, uint64_t address);
