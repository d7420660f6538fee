/* The capture that a command writes: where it goes, how it reaches the disk, and what failed. */
#pragma once

#include "capture/writer.h"
#include "cli/command.h"

struct capture_file {
	struct invocation *invocation;
	const char *name; /* for messages */
	int fd;
	bool on_disk;
	int64_t synced_ns;
	int failure; /* errno */
	struct capture_writer *writer;
};

/* Exits if the capture would go to a terminal. */
void capture_file_check_usage(const struct invocation *invocation, const char *path);
/*
 * "-" is standard output. A file that is there already becomes PATH.old, unless it is still being
 * written. Returns 0, -1 or CAPTURE_FILE_IN_USE.
 */
enum { CAPTURE_FILE_IN_USE = -2 };
int capture_file_open(struct capture_file *file, struct invocation *invocation, const char *path,
		      struct error *error);
/* These return whether the file still takes packets. */
bool capture_file_put(struct capture_file *file, const struct packet *packet);
/* Makes the packets so far survive a kill, or a power cut. */
bool capture_file_commit(struct capture_file *file);
/* Fails if any write has. Unless `whole`, the capture is left marked as cut. */
int capture_file_close(struct capture_file *file, bool whole, struct error *error);
