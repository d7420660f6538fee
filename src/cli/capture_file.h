/* The capture that a command writes: how it reaches the disk, and what failed. */
#pragma once

#include "capture/writer.h"
#include "cli/command.h"

struct capture_file {
	struct invocation *invocation;
	struct output_file output;
	bool on_disk;
	int64_t synced_ns;
	int failure;		       /* errno */
	struct error refusal;	       /* why it could not be published; or empty */
	struct capture_writer *writer; /* NULL unless it is open */
	uint64_t size;		       /* once it is closed */
};

/*
 * Before any work. Exits on wrong usage, and returns as output_file_check() does. Call
 * capture_file_close() in any case.
 */
int capture_file_check(struct capture_file *file, struct invocation *invocation, const char *path,
		       enum output_kind kind, struct error *error);
/* With `live`, others may follow it as it grows. */
int capture_file_open(struct capture_file *file, bool live, struct error *error);
/* These return whether the file still takes packets. */
bool capture_file_put(struct capture_file *file, const struct packet *packet);
/* Publishes the file, and makes the packets so far survive a kill, or a power cut. */
bool capture_file_commit(struct capture_file *file);
/*
 * Fails if any write has. Unless `whole`, the capture is left marked as cut if it was committed,
 * and is otherwise discarded.
 */
int capture_file_close(struct capture_file *file, bool whole, struct error *error);
