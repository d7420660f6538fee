/*
 * The layout of a stream of tracepoints is a run of entries: a tag byte, then a name and a body,
 * each after its u32 length.
 */
#pragma once

#include "base/buffer.h"

/* Of each kind, roles and gator's counters, that one layout may bring. */
enum { MAX_STORED_ROLES = 1024 };

enum layout_tag {
	LAYOUT_HEADER_PAGE = 'h', /* events/header_page */
	LAYOUT_FORMAT = 'f',	  /* an event's format file; the name is its system */
	LAYOUT_THREADS = 't',	  /* saved_cmdlines */
	LAYOUT_PROCESSES = 'n',	  /* a pid and its process's name on each line */
	LAYOUT_PRINTK = 'p',	  /* printk_formats */
	LAYOUT_COUNTED = 'c',	  /* empty: the user named the events, so each is a counter too */
	LAYOUT_ROLE = 'r',	  /* a role from the user's board file, as JSON */
	LAYOUT_GATOR = 'g',	  /* a counter from gator's XML: see roles_gator.c */
	LAYOUT_VIDEO_NODES = 'v', /* see video_nodes.h */
	LAYOUT_PARTIAL = 's',	  /* empty: only what some threads did was recorded */
	LAYOUT_DISKS = 'd',	  /* see disks.h */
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
