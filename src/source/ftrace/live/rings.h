/* The rings of one tracefs buffer, one for each CPU, and the stream that their pages make. */
#pragma once

#include "source/ftrace/encoding.h"
#include "source/ftrace/live/names.h"

/* Start from { 0 }. */
struct trace_rings {
	struct trace_ring {
		uint32_t cpu;
		int fd;
		int stats_fd;
		uint64_t lost; /* as reported so far */
	} * each;
	size_t page_size;
	size_t long_size;
	struct stream stream;
	struct buffer layout;
	struct buffer packet;
	int64_t watermark_ns;
};

/* Begins the layout. The caller completes it, and then calls trace_rings_name(). */
int trace_rings_open(struct trace_rings *rings, const struct tracefs *buffer, struct error *error);
void trace_rings_name(struct trace_rings *rings, const char *name);
void trace_rings_close(struct trace_rings *rings);

/*
 * Sends the pages up to the first after `until_ns`, and shows them to `names`. Returns the most
 * bytes that one ring held.
 */
size_t trace_rings_drain(struct trace_rings *rings, int64_t until_ns, struct live_names *names,
			 struct packet_sink *sink);
/* Sends a list of the kind that `flag` names. */
void trace_rings_send_list(struct trace_rings *rings, enum page_flag flag, struct text lines,
			   struct packet_sink *sink);
void trace_rings_advance(struct trace_rings *rings, int64_t watermark_ns, struct packet_sink *sink);
/* For the end of a run: reports what was lost after the last page. */
void trace_rings_report_overruns(struct trace_rings *rings, struct packet_sink *sink);
