/* The constants of the MCAP container and of our profile; docs/capture-format.md explains them. */
#pragma once

#include "base/buffer.h"

#define MCAP_MAGIC "\x89MCAP0\r\n"

enum mcap_opcode {
	MCAP_HEADER = 0x01,
	MCAP_FOOTER = 0x02,
	MCAP_SCHEMA = 0x03,
	MCAP_CHANNEL = 0x04,
	MCAP_MESSAGE = 0x05,
	MCAP_CHUNK = 0x06,
	MCAP_MESSAGE_INDEX = 0x07,
	MCAP_CHUNK_INDEX = 0x08,
	MCAP_STATISTICS = 0x0b,
	MCAP_SUMMARY_OFFSET = 0x0e,
	MCAP_DATA_END = 0x0f,
};

enum { MCAP_MAGIC_SIZE = 8, MCAP_PREFIX_SIZE = 9 /* a record's opcode and length */ };

#define CAPTURE_PROFILE "socscope"
#define CAPTURE_MESSAGE_ENCODING "socscope.packet/1"
/* The prefix of schema names and topics. A reader searches for it to recover from damage. */
#define CAPTURE_NAME_PREFIX "socscope/"

/* Ends the encoding of a schema whose data is one zstd frame. */
#define CAPTURE_PACKED_SUFFIX "+zstd"

/* A message's first byte. */
enum { CAPTURE_DATA, CAPTURE_LOSS, CAPTURE_NOTE, CAPTURE_UNTIMED = 0x80 };

#define CAPTURE_MAX_RECORD_SIZE (64 * MIB) /* a chunk, packed or not */
#define CAPTURE_MAX_PACKET_SIZE (60 * MIB)
#define CAPTURE_MAX_DEFINITIONS_SIZE (64 * MIB) /* all layouts and names together */
enum { CAPTURE_MAX_CHANNELS = 2048 };

uint32_t mcap_crc(uint32_t crc, struct text data);

/* Returns the record's offset, for mcap_end() to fill in its length. */
static inline size_t mcap_begin(struct buffer *out, enum mcap_opcode opcode)
{
	buffer_putc(out, (char)opcode);
	buffer_put_u64(out, 0);
	return out->size - MCAP_PREFIX_SIZE;
}

static inline void mcap_end(struct buffer *out, size_t record)
{
	store_u64(out->data + record + 1, out->size - record - MCAP_PREFIX_SIZE);
}

/* Likewise for a string, an array or a map. */
static inline size_t mcap_begin_sized(struct buffer *out)
{
	buffer_put_u32(out, 0);
	return out->size;
}

static inline void mcap_end_sized(struct buffer *out, size_t start)
{
	store_u32(out->data + start - sizeof(uint32_t), out->size - start);
}
