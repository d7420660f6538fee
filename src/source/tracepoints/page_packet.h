/*
 * How binary tracepoints travel to the ftrace source's decoder, with the layout of layout.h.
 *
 * A packet is a u32 CPU number, u32 flags, and one ring buffer page, which may stop after its last
 * event. A packet with no page and no flag only moves the watermark, which is what releases events:
 * pages wait until no CPU can have an earlier one.
 */
#pragma once

#include "base/buffer.h"

#define FTRACE_PAGES "ftrace.pages/3"

enum page_flag {
	/*
	 * This CPU's events are missing since its previous page; with no page, for good. Whoever
	 * sets this also reports the loss. The kernel's own mark, in the page, needs no flag.
	 */
	PAGE_AFTER_LOSS = 1 << 0,
	/* With these, lines of text take the place of a page. */
	PAGE_THREADS = 1 << 1,	   /* a thread's id and name, as in saved_cmdlines */
	PAGE_PROCESSES = 1 << 2,   /* a thread's id and its process's, as in saved_tgids */
	PAGE_VIDEO_NODES = 1 << 3, /* see source/tracepoints/video_nodes.h */
	PAGE_CALLERS = 1 << 4, /* an address in a stack, in hexadecimal, and its "name [module]" */
	PAGE_QUOTAS = 1 << 5,  /* see source/tracepoints/quotas.h */
};

/* Empties the buffer and begins a packet in it. */
static inline void page_packet_begin(struct buffer *packet, uint32_t cpu, uint32_t flags)
{
	packet->size = 0;
	buffer_put_u32(packet, cpu);
	buffer_put_u32(packet, flags);
}
