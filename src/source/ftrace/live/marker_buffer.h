/*
 * Programs write their markers to the top tracefs buffer, which belongs to everyone. From
 * Linux 6.16 an instance can ask for copies. Before that they can only be taken out of that buffer,
 * so that is done only when the user asks.
 */
#pragma once

#include "source/ftrace/live/rings.h"
#include "source/settings.h"

/* Start from { top }. */
struct marker_buffer {
	const struct tracefs *top;
	enum { MARKERS_UNREAD, MARKERS_COPIED, MARKERS_TAKEN } way;
	struct tracefs instance; /* for copies */
	int copying;		 /* from tracefs_start_copying(), or -1 */
	struct settings settings;
	struct trace_rings rings; /* none if they are unread */
	uint64_t written;	  /* to the top buffer at the start, if they are unread */
};

bool markers_can_be_copied(const struct tracefs *top);

/* Each ring of copies gets this size. */
int marker_buffer_open(struct marker_buffer *markers, bool may_take, size_t ring_size,
		       struct error *error);
int marker_buffer_start(struct marker_buffer *markers, struct error *error);
/* If markers went unread meanwhile, a note says so. */
void marker_buffer_stop(struct marker_buffer *markers, struct packet_sink *sink);
void marker_buffer_close(struct marker_buffer *markers);
