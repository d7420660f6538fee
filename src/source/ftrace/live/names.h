/*
 * What a live trace's numbers stand for: threads, their processes, and video devices. The lists are
 * repeated, so that a flight recording or a damaged capture has them too.
 */
#pragma once

#include "source/ftrace/encoding.h"
#include "source/ftrace/live/tracefs.h"

struct live_names {
	const struct root *root;
	int threads_fd; /* saved_cmdlines, or -1 */
	bool has_proc;	/* /proc knows threads by the same ids as the trace */
	struct buffer threads;
	struct thread_process {
		uint32_t key;
		uint32_t value;
	} * processes; /* of the threads that were listed last */
	struct buffer video_nodes;
	uint64_t video_folder_hash;
};

void names_open(struct live_names *names, const struct root *root, const struct tracefs *top);
void names_close(struct live_names *names);
/* Each appends its list as it is now. Processes are those of the threads that were put last. */
void names_put_threads(struct live_names *names, struct buffer *packet);
void names_put_processes(struct live_names *names, struct buffer *packet);
void names_put_video_nodes(struct live_names *names, struct buffer *packet);
