/*
 * How kernel traces travel as packets.
 *
 * FTRACE_PAGES. The layout is a run of entries: a tag byte, then a name and a body, each after its
 * u32 length. A packet is a u32 CPU number, u32 flags, and one ring buffer page, which may stop
 * after its last event. A packet with no page and no flag only moves the watermark, which is
 * what releases events: pages wait until no CPU can have an earlier one.
 *
 * FTRACE_TEXT. There is no layout. A packet is whole lines of the text.
 */
#pragma once

#include "base/buffer.h"

#define FTRACE_PAGES "ftrace.pages/1"
#define FTRACE_TEXT "ftrace.text/1"

enum { FTRACE_MAX_CPUS = 4096 };

enum layout_tag {
	LAYOUT_HEADER_PAGE = 'h', /* events/header_page */
	LAYOUT_FORMAT = 'f',	  /* an event's format file; the name is its system */
	LAYOUT_THREADS = 't',	  /* saved_cmdlines */
	LAYOUT_PRINTK = 'p',	  /* printk_formats */
	LAYOUT_COUNTED = 'c',	  /* empty: the user named the events, so each is a counter too */
	LAYOUT_ROLE = 'r',	  /* a role from the user's board file, as JSON */
	LAYOUT_GATOR = 'g',	  /* a counter from gator's XML: see roles_gator.c */
};

enum page_flag {
	/*
	 * This CPU's events are missing since its previous page; with no page, for good. Whoever
	 * sets this also reports the loss. The kernel's own mark, in the page, needs no flag.
	 */
	PAGE_AFTER_LOSS = 1 << 0,
	PAGE_THREADS = 1 << 1, /* in place of a page, more lines as in saved_cmdlines */
};

static inline void layout_put(struct buffer *layout, enum layout_tag tag, struct text name,
			      struct text body)
{
	buffer_putc(layout, tag);
	buffer_put_sized(layout, name);
	buffer_put_sized(layout, body);
}

/* Moves past the next entry with this tag. */
static inline bool layout_take(struct cursor *layout, enum layout_tag tag, struct text *body)
{
	while (layout->rest.size) {
		uint8_t found = cursor_u8(layout);

		cursor_sized(layout);
		*body = cursor_sized(layout);
		if (found == tag)
			return true;
	}
	return false;
}

/* Empties the buffer and begins a packet in it. */
static inline void page_packet_begin(struct buffer *packet, uint32_t cpu, uint32_t flags)
{
	packet->size = 0;
	buffer_put_u32(packet, cpu);
	buffer_put_u32(packet, flags);
}
