/*
 * Reads files on threads of its own, since any driver's file may sleep or hang. One thread reads
 * all the quick files; a file that is slow keeps a thread to itself while another takes over.
 */
#pragma once

#include "base/root.h"

struct readers;

struct reading {
	uint32_t file;
	int error; /* an errno; ETIME while a read hangs */
	int64_t time_ns;
	struct text contents;
};

typedef void reading_handler(void *context, const struct reading *reading);

struct readers *readers_new(const struct root *root, const char *const *paths, size_t count);
/* Never waits: a thread that hangs frees what is left if it ever returns. */
void readers_free(struct readers *readers);
/* Readable when a read has ended that nobody waited for. */
int readers_fd(const struct readers *readers);

/* Reads each file that is not still being read. Waits a few milliseconds at most. */
void readers_sample(struct readers *readers, reading_handler *handle, void *context);
/* Hands over the reads that have ended since. */
void readers_gather(struct readers *readers, reading_handler *handle, void *context);
/* The last round, which gives slow files a little longer. */
void readers_finish(struct readers *readers, reading_handler *handle, void *context);
