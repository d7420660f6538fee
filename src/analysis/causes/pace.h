/* When a stream's recent frames came, and which of them were healthy. Start from { 0 }. */
#pragma once

#include "analysis/causes/lookback.h"

/* A backlog that has built up slowly is looked for this far back. */
#define MAX_BUILD_UP_NS (2 * NS_PER_S)

enum { PACE_FRAMES = 1024, HEALTHY_BLOCKS = 5, MAX_BLOCK_FRAMES = 18 };

/* Frames that came on time, with none missing, in blocks of equal number. Two are from the start of
 * their run, before any queue began to fill, and two from its end. */
struct healthy_stretch {
	uint32_t block_frames; /* 0 if the stream has had no such stretch */
	int64_t times_ns[HEALTHY_BLOCKS][MAX_BLOCK_FRAMES + 1];
};

static inline struct range healthy_block(const struct healthy_stretch *healthy, size_t block)
{
	return (struct range){ healthy->times_ns[block][0],
			       healthy->times_ns[block][healthy->block_frames] };
}

struct pace {
	uint64_t count;
	int64_t times_ns[PACE_FRAMES];
	double period_ns; /* 0 until it is known */
	uint32_t healthy_run;
	uint16_t short_gaps; /* a bit for each of the last frames that followed one */
	int64_t transit_ns;  /* a pipeline's least latency since its last unhealthy frame; else 0 */
	int64_t troubled_since_ns; /* the end of the last few healthy frames in a row */
	struct healthy_stretch healthy;
};

/* When the trouble that lasts until `end_ns` may have begun to build up. */
static inline int64_t pace_trouble_begin(const struct pace *pace, int64_t end_ns)
{
	return MAX(pace->troubled_since_ns, end_ns - MAX_BUILD_UP_NS);
}

/* Takes a frame, or ends the run of healthy ones. Each returns true if there is a new healthy
 * stretch. */
bool pace_add(struct pace *pace, const struct frame *frame, int64_t time_ns);
bool pace_break(struct pace *pace, const struct frame_stream *stream);
/* How many frames' worth of work was done in that time. */
double pace_frames_in(const struct pace *pace, struct range range);
/* The time of the last frame by then, if that is near; otherwise the time itself. */
int64_t pace_frame_before(const struct pace *pace, int64_t time_ns);
/* When a healthy frame came, after the start and before any queue filled; or TIME_UNKNOWN. */
int64_t pace_healthy_frame(const struct pace *pace);
/* Whether the stream falls behind frame after frame, and not in bursts. */
bool pace_is_overloaded(const struct pace *pace);
