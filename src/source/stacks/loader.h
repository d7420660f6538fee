/*
 * Reads what names need on threads of its own. A program's file may lie on a dead server, and its
 * /proc/PID/maps waits for the very lock that a stalled process holds.
 */
#pragma once

#include <stdatomic.h>

#include "symbols/elf_file.h"

/* The first member of a job's own struct. `run` may touch nothing but that struct. */
struct job {
	void (*run)(struct job *job);
	void (*free)(struct job *job);

	int64_t asked_ns;
	_Atomic int64_t done_ns; /* 0 until then */
	atomic_int holders;
	struct job *next;
};

struct loader;

/* NULL, with errno set, if it has no descriptor. */
struct loader *loader_new(size_t room);
/* For the symbols that jobs read. It lasts as long as any job does. */
struct elf_room *loader_room(struct loader *loader);
/* Never waits: threads that are stuck are left behind. */
void loader_free(struct loader *loader);
/* Readable once a job has ended. */
int loader_fd(const struct loader *loader);
/* Clears that, and adds a thread if jobs wait behind one that is stuck. */
void loader_tend(struct loader *loader);

/* If too many jobs wait, this one is done at once, without having run. */
void loader_submit(struct loader *loader, struct job *job);
/* The submitter has no more use for the job, done or not. It may be NULL. */
void job_release(struct job *job);

static inline bool job_was_done_by(const struct job *job, int64_t time_ns)
{
	int64_t done_ns = job->done_ns;

	return done_ns && done_ns <= time_ns;
}
