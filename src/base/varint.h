/* Unsigned integers in 7-bit groups, the lowest first, as Protocol Buffers write them. */
#pragma once

#include "base/buffer.h"

enum { VARINT_MAX_SIZE = 10 };
/* In the three lowest bits of a field's tag. */
enum wire_type { WIRE_VARINT, WIRE_FIXED64, WIRE_SIZED, WIRE_FIXED32 = 5 };

/* Returns its size. */
static inline size_t store_varint(char *at, uint64_t value)
{
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		at[size++] = (char)(value | 0x80);
	at[size] = (char)value;
	return size + 1;
}

static inline void buffer_put_varint(struct buffer *buffer, uint64_t value)
{
	char *at = buffer_reserve(buffer, VARINT_MAX_SIZE);

	buffer->size += store_varint(at, value);
}

/* One that is too long is an overrun too. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	size_t most = MIN(cursor->rest.size, VARINT_MAX_SIZE);
	uint64_t value = 0;

	if (most && (uint8_t)*cursor->rest.data < 0x80) {
		cursor->rest.size--;
		return *cursor->rest.data++;
	}
	for (size_t i = 0; i < most; i++) {
		uint8_t byte = cursor->rest.data[i];

		value |= (uint64_t)(byte & 0x7f) << 7 * i;
		if (byte < 0x80) {
			cursor->rest = (struct text){ cursor->rest.data + i + 1,
						      cursor->rest.size - i - 1 };
			return value;
		}
	}
	*cursor = (struct cursor){ .overrun = true };
	return 0;
}

/* A varint length, then that many bytes. */
static inline void buffer_put_delimited(struct buffer *buffer, struct text text)
{
	buffer_put_varint(buffer, text.size);
	buffer_put_text(buffer, text);
}

static inline struct text cursor_delimited(struct cursor *cursor)
{
	return cursor_bytes(cursor, cursor_varint(cursor));
}

/* A double travels as its bits. */
static inline uint64_t bits_of_real(double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

static inline double real_of_bits(uint64_t bits)
{
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}
