/* The records of an MCAP file that matter to us, with chunks unpacked and damage stepped over. */
#pragma once

#include "base/input.h"
#include "base/zstd_frames.h"
#include "capture/mcap.h"

struct mcap_record {
	enum mcap_opcode opcode; /* MCAP_SCHEMA, MCAP_CHANNEL or MCAP_MESSAGE */
	struct text body;	 /* valid until the next call */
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
