/*
 * What a packet of an application's ring starts with: u32 ring (below HEADING_MAX_RINGS, and used
 * again once that ring has gone), u32 uid, u32 pid, u64 a number that tells processes of one pid
 * apart, the program's name after its u32 length, and the u64 sequence number of the first message.
 */
#pragma once

#include "base/bytes.h"

enum { HEADING_MAX_RINGS = 512, HEADING_MAX_PROGRAM = 64 };

struct heading {
	uint32_t ring;
	struct writing_process {
		uint32_t uid;
		uint32_t pid;
		uint64_t started_ns;
	} process;
	struct text program;
	uint64_t sequence;
};

/* False if it is damaged. */
static inline bool heading_take(struct cursor *cursor, struct heading *heading)
{
	heading->ring = cursor_u32(cursor);
	heading->process.uid = cursor_u32(cursor);
	heading->process.pid = cursor_u32(cursor);
	heading->process.started_ns = cursor_u64(cursor);
	heading->program = text_head(cursor_sized(cursor), HEADING_MAX_PROGRAM);
	heading->sequence = cursor_u64(cursor);
	return !cursor->overrun && heading->ring < HEADING_MAX_RINGS;
}
