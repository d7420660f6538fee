/* Appends messages to an eventlib ring. Only one thread at a time may use a writer. */
#pragma once

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "rings are little-endian");

enum { PREFETCH_DISTANCE = 512 };

struct region_header {
	char magic[4];
	uint32_t ring_count;
	uint32_t rings_offset;
	uint32_t rings_size;
	uint64_t no_filter;
};

struct ring_header {
	uint64_t compat;
	uint64_t version;
	_Alignas(8) uint64_t position;
	uint64_t next_sequence;
	uint32_t length;
	uint32_t max_payload;
	char data[];
};

/* Follows its payload. */
struct message_frame {
	uint64_t ticks;
	uint64_t sequence;
	uint32_t length;
	uint32_t type;
	uint64_t size;
};

struct writer {
	struct ring_header *ring;
	uint64_t sequence;
	uint32_t length;
	uint32_t max_payload;
	uint32_t valid;
	uint16_t wraps;
};

/* The region is `size` zeroed bytes, and its one ring takes those from `offset` on. */
static inline struct writer writer_start(void *region, uint32_t offset, uint32_t size)
{
	struct ring_header *ring = (void *)((char *)region + offset);

	*(struct region_header *)region =
		(struct region_header){ { 'E', 'L', 'W', 'R' }, 1, offset, size - offset };
	ring->version = 0x10020;
	ring->next_sequence = 1;
	ring->length = size - offset - sizeof(*ring);
	ring->max_payload = (ring->length / 16 - 24) & ~7U;
	return (struct writer){ ring, 0, ring->length, ring->max_payload };
}

static inline uint64_t writer_position(const struct writer *writer, uint64_t reserve)
{
	return (uint64_t)writer->wraps << 48 | reserve << 24 | writer->valid;
}

/*
 * Returns the place for a payload of up to `max_payload` bytes. Readers learn which bytes will
 * change before any does, so they can tell afterwards whether what they copied was torn.
 */
static inline char *writer_reserve(struct writer *writer, uint32_t type, uint32_t length,
				   uint64_t ticks)
{
	struct ring_header *ring = writer->ring;
	uint32_t padded = (length + 7) & ~7U, size = padded + sizeof(struct message_frame);
	uint32_t room = writer->length - writer->valid, at = writer->valid;
	uint64_t sequence = ++writer->sequence;

	if (size > room) {
		writer->wraps++;
		at = 0;
	}
	__atomic_store_n(&ring->next_sequence, sequence + 1, __ATOMIC_RELAXED);
	__atomic_store_n(&ring->position, writer_position(writer, at + size), __ATOMIC_RELAXED);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	if (size > room && room)
		memcpy(ring->data + writer->length - 8, &(uint64_t){ 0xffffcafeULL << 32 | room },
		       8);
	if (padded)
		memset(ring->data + at + padded - 8, 0, 8);
	*(struct message_frame *)(void *)(ring->data + at + padded) =
		(struct message_frame){ ticks, sequence, length, type, size };
	/*
	 * A reader has touched these cache lines, and fetching them back takes longer than writing
	 * an event.
	 */
	__builtin_prefetch(ring->data + at + PREFETCH_DISTANCE, 1);
	writer->valid = at + size;
	return ring->data + at;
}

static inline void writer_commit(struct writer *writer)
{
	__atomic_store_n(&writer->ring->position, writer_position(writer, writer->valid),
			 __ATOMIC_RELEASE);
}
