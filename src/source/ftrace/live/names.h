/*
 * What a live trace's numbers stand for: threads, their processes, and video devices. The kernel's
 * list of threads is slow to read, so that waits for a sign that it has changed.
 */
#pragma once

#include "source/ftrace/encoding.h"
#include "source/ftrace/live/tracefs.h"
#include "source/tracepoints/page.h"

enum { NAMES_RECENT = 256 };

struct live_names {
	const struct root *root;
	int threads_fd; /* saved_cmdlines, or -1 */
	int uevents_fd; /* the count of them, or -1 */
	bool has_proc;	/* /proc knows threads by the same ids as the trace */
	uint16_t
		rename_type; /* task_rename's id; if it is not traced, 0, and there is no waiting */

	/* The lists, as packets have them. */
	struct buffer threads;
	struct buffer processes;
	struct buffer video_nodes;

	struct thread_process {
		uint32_t key;
		uint32_t value;
	} * listed;		       /* the threads of the list */
	uint32_t recent[NAMES_RECENT]; /* some of those, in front of that map, which is slower */
	bool stale; /* since the last reading, a thread was met that is not listed, or was renamed
		     */
	int64_t read_ns;
	int64_t unsettled_until_ns;
	struct buffer reading;
	char uevents[24];
	uint64_t video_folder_hash;
};

void names_open(struct live_names *names, const struct root *root, const struct tracefs *top);
void names_close(struct live_names *names);
/* Looks for such signs. */
void names_see_page(struct live_names *names, struct page page);
/* Makes the next refresh read everything. */
void names_doubt(struct live_names *names);
/* Returns whether a list has changed. */
bool names_refresh(struct live_names *names, int64_t now_ns);
