/* A ring's message as packets hold it: u64 ticks, u32 type, u32 length, and the payload. */
#pragma once

#include "base/buffer.h"
#include "source/rings/ring.h"

enum { MESSAGE_HEADING_SIZE = 16 };

static inline void message_put(struct buffer *packet, const struct message *message)
{
	size_t size = message->payload.size;
	char *at = buffer_reserve(packet, MESSAGE_HEADING_SIZE + size);

	store_u64(at, message->ticks);
	store_u32(at + 8, message->type);
	store_u32(at + 12, size);
	memcpy(at + MESSAGE_HEADING_SIZE, message->payload.data, size);
	packet->size += MESSAGE_HEADING_SIZE + size;
}

/* False at the end, or with `overrun` set if the packet is cut. */
static inline bool message_take(struct cursor *cursor, struct message *message)
{
	const char *at = cursor->rest.data;

	if (!cursor->rest.size || !cursor_bytes(cursor, MESSAGE_HEADING_SIZE).size)
		return false;
	*message = (struct message){ load_u64(at), 0, load_u32(at + 8),
				     cursor_bytes(cursor, load_u32(at + 12)) };
	return !cursor->overrun;
}
