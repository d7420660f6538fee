/* The records of an MCAP file that matter to us, with chunks unpacked and damage stepped over. */
#pragma once

#include "base/input.h"
#include "base/zstd_frames.h"
#include "capture/mcap.h"

struct mcap_record {
	enum mcap_opcode opcode; /* MCAP_SCHEMA, MCAP_CHANNEL or MCAP_MESSAGE */
	struct text body;	 /* valid until the next call */
};

struct mcap_message {
	uint16_t channel;
	uint32_t sequence;
	uint64_t time_ns;
	uint8_t flags; /* the first byte of its data */
	struct cursor rest;
};

static inline struct mcap_message mcap_message_of(struct text body)
{
	struct mcap_message message = { .rest = { body } };

	message.channel = cursor_u16(&message.rest);
	message.sequence = cursor_u32(&message.rest);
	message.time_ns = cursor_u64(&message.rest);
	cursor_u64(&message.rest); /* the publish time */
	message.flags = cursor_u8(&message.rest);
	return message;
}

struct byte_range {
	uint64_t begin;
	uint64_t end;
};

struct records {
	struct input *input;
	uint64_t position; /* in the file */
	uint32_t crc;	   /* of the file up to there */
	uint64_t wasted;   /* bytes examined in records that proved damaged */
	bool chunked;	   /* a chunk has been seen */
	struct text chunk_rest;
	struct buffer unpacked;
	ZSTD_DCtx *decompressor;
	/* If set, only these are read. They are in order, and the last one runs to the end. */
	const struct byte_range *parts;
	uint64_t jumped_to; /* the latest of them that followed a gap; or 0 */

	/* Where bytes were first skipped; 0 if none were. The caller resets it. */
	uint64_t skipped_at;
	enum { RECORDS_OPEN, RECORDS_WHOLE, RECORDS_ALTERED, RECORDS_CUT } end;
	bool lacks_footer; /* although the data section has its end */
	bool joined;	   /* another capture follows */
};

/* Checks the magic and the profile. Close it even after a failure. */
int records_open(struct records *records, struct input *input, struct error *error);
void records_close(struct records *records);
/* Returns 1 with a record, 0 with `end` set, or -1. */
int records_next(struct records *records, struct mcap_record *record, struct error *error);
/* Marks the latest record as damaged. */
void records_mark_damage(struct records *records);
