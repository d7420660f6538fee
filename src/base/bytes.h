/* Little-endian integers at any alignment, and a bounded reader of them. */
#pragma once

#include <endian.h>

#include "base/text.h"

static inline uint16_t load_u16(const void *at)
{
	uint16_t value;

	memcpy(&value, at, sizeof(value));
	return le16toh(value);
}

static inline uint32_t load_u32(const void *at)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return le32toh(value);
}

static inline uint64_t load_u64(const void *at)
{
	uint64_t value;

	memcpy(&value, at, sizeof(value));
	return le64toh(value);
}

/* `size` is 1, 2, 4 or 8. */
static inline uint64_t load_unsigned(const void *at, size_t size)
{
	if (size == 4)
		return load_u32(at);
	if (size == 8)
		return load_u64(at);
	return size == 1 ? *(const uint8_t *)at : load_u16(at);
}

static inline int64_t load_signed(const void *at, size_t size)
{
	if (size == 4)
		return (int32_t)load_u32(at);
	if (size == 8)
		return (int64_t)load_u64(at);
	return size == 1 ? *(const int8_t *)at : (int16_t)load_u16(at);
}

static inline void store_u32(void *at, uint32_t value)
{
	value = htole32(value);
	memcpy(at, &value, sizeof(value));
}

static inline void store_u64(void *at, uint64_t value)
{
	value = htole64(value);
	memcpy(at, &value, sizeof(value));
}

/*
 * Reading past the end gives zeros and sets `overrun`, so one check after several reads is enough.
 */
struct cursor {
	struct text rest;
	bool overrun;
};

static inline struct text cursor_bytes(struct cursor *cursor, uint64_t size)
{
	struct text taken;

	if (size > cursor->rest.size) {
		*cursor = (struct cursor){ .overrun = true };
		return cursor->rest;
	}
	taken = text_head(cursor->rest, size);
	cursor->rest = text_after(cursor->rest, size);
	return taken;
}

static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
	struct text bytes = cursor_bytes(cursor, size);

	return bytes.size ? load_unsigned(bytes.data, size) : 0;
}

#define cursor_u8(cursor) ((uint8_t)cursor_unsigned(cursor, 1))
#define cursor_u16(cursor) ((uint16_t)cursor_unsigned(cursor, 2))
#define cursor_u32(cursor) ((uint32_t)cursor_unsigned(cursor, 4))
#define cursor_u64(cursor) cursor_unsigned(cursor, 8)

/* A u32 length, then that many bytes. */
static inline struct text cursor_sized(struct cursor *cursor)
{
	return cursor_bytes(cursor, cursor_u32(cursor));
}

/* The same after a u64, as in trace.dat. */
static inline struct text cursor_sized_u64(struct cursor *cursor)
{
	return cursor_bytes(cursor, cursor_u64(cursor));
}

/* A NUL-terminated string; the result leaves the NUL out. */
static inline struct text cursor_string(struct cursor *cursor)
{
	size_t size = text_until_nul(cursor->rest).size;

	return text_head(cursor_bytes(cursor, size + 1), size);
}
