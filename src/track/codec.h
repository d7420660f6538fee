/*
 * Times the jobs of one memory-to-memory device by its input buffers. No event marks a job, and a
 * decoder's pictures come out in another order than their inputs went in.
 */
#pragma once

#include "track/buffers.h"

struct codec;

/* NULL if there are too many engines. */
struct codec *codec_new(const char *name, const struct outlet *outlet);
void codec_free(struct codec *codec);
const char *codec_name(const struct codec *codec);
/* The application has taken a result, which proves that the jobs up to it were real. */
void codec_deliver(struct codec *codec, const struct buffer_tracker *buffers,
		   const struct delivery *delivery);
