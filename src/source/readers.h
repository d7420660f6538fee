/*
 * Reads on threads of its own, since any driver's file may sleep or hang. One thread does all the
 * quick reads; a read that is slow keeps a thread to itself while another takes over.
 */
#pragma once

#include "base/buffer.h"

struct readers;

struct read_jobs {
	size_t count;
	/* Fills the empty buffer, and returns 0 or an errno. Different jobs may run at once. */
	int (*read)(void *state, size_t job, struct buffer *contents);
	/* Called once no job runs any more, which may be long after readers_free(), or never. */
	void (*release)(void *state);
	void *state;
	/*
	 * Optional. Does the job on the caller's thread if it cannot sleep this time, which saves
	 * two switches. Otherwise returns false. It is asked of each job that is not running, in
	 * order.
	 */
	bool (*read_at_once)(void *state, size_t job, struct buffer *contents);
};

struct read_result {
	uint32_t job;
	int error; /* an errno; ETIME while a read hangs */
	int64_t time_ns;
	struct text contents;
};

typedef void read_handler(void *context, const struct read_result *reading);

struct readers *readers_new(struct read_jobs jobs);
/* Never waits. */
void readers_free(struct readers *readers);
/* Readable when a read has ended that nobody waited for. */
int readers_fd(const struct readers *readers);

/* Starts each job that is not still running. Waits a few milliseconds at most. */
void readers_sample(struct readers *readers, read_handler *handle, void *context);
/* Hands over the reads that have ended since. */
void readers_gather(struct readers *readers, read_handler *handle, void *context);
/* The last round, which gives slow reads a little longer. */
void readers_finish(struct readers *readers, read_handler *handle, void *context);
