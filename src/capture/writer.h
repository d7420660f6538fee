/*
 * Writes packets as a capture. It never seeks, so it works on a pipe, and a truncated file is
 * readable.
 */
#pragma once

#include "timeline/packet.h"

struct capture_writer;

/* The descriptor stays the caller's. */
struct capture_writer *capture_writer_new(int fd);
void capture_writer_free(struct capture_writer *writer);
/* For a live recording, whose CPU time matters more than its size. */
void capture_writer_hurry(struct capture_writer *writer);
/* A write that would make the file larger than this is not made, and fails with ERANGE. */
void capture_writer_limit(struct capture_writer *writer, uint64_t size);

/*
 * These return 0, or the errno of the first failure, after which nothing more is written. E2BIG
 * stands for the limits in mcap.h. Streams and origins must stay valid until the finish.
 */
int capture_writer_put(struct capture_writer *writer, const struct packet *packet);
/* Writes out all packets so far. */
int capture_writer_flush(struct capture_writer *writer);
/* Adds the summary and the end. */
int capture_writer_finish(struct capture_writer *writer);

uint64_t capture_writer_size(const struct capture_writer *writer);
