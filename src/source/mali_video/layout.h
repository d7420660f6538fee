/* The counters that the log gives, and the layout that tells a decoder what to call them. */
#pragma once

#include "source/mali_video/log.h"
#include "source/source.h"

/* Layouts store these numbers. The first 21 are those of gator's cnt0 to cnt20. */
enum mali_counter {
	CNT_SAMPLES,
	CNT_INPUT_QUEUED,
	CNT_INPUT_RETURNED,
	CNT_OUTPUT_QUEUED,
	CNT_OUTPUT_RETURNED,
	CNT_SESSIONS_STARTED,
	CNT_SESSIONS_LIVE,
	CNT_FRAMES,
	CNT_INPUT_FLUSHES_ASKED,
	CNT_INPUT_FLUSHES_DONE,
	CNT_OUTPUT_FLUSHES_ASKED,
	CNT_OUTPUT_FLUSHES_DONE,
	CNT_OUTPUT_DEPTH,
	CNT_INPUT_DEPTH,
	CNT_OUTPUT_FLUSHES_PENDING,
	CNT_INPUT_FLUSHES_PENDING,
	CNT_ERRORS,
	CNT_BITS_DECODED,
	CNT_AFBC_BYTES,
	CNT_BYTES_READ,
	CNT_BYTES_WRITTEN,
	EVN_SESSION_STARTED,
	EVN_SESSION_ENDED,
	EVN_FRAME,
	EVN_OUTPUT_RETURNED,
	EVN_INPUT_RETURNED,
	ACT_PARSE,
	ACT_PIPE,
	SESSION_FRAME_BUFFERS,
	SESSION_FRAMES,
	SESSION_BITS,
	SESSION_BYTES_READ,
	SESSION_BYTES_WRITTEN,
	MALI_COUNTER_COUNT,
	FIRST_SESSION_COUNTER = SESSION_FRAME_BUFFERS,
};

struct mali_layout {
	enum log_driver driver;
	bool joined_late; /* sessions may have begun before the first record */
	struct series counters[MALI_COUNTER_COUNT]; /* with a NULL name if not selected */
};

/* Takes every counter's definition from the catalog. */
int mali_layout_describe(struct mali_layout *layout, const struct context *context,
			 struct error *error);
/* Writes the layout into `bytes`, and makes a stream that points to them. */
struct stream mali_layout_stream(const struct mali_layout *layout, const char *clock,
				 struct buffer *bytes);
/* Returns false if it is damaged. */
bool mali_layout_read(struct mali_layout *layout, struct text bytes, const struct outlet *outlet);
