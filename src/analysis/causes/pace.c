#include <math.h>

#include "analysis/causes/pace.h"

/* Of the lookback, the rest is left for the fault. */
#define MAX_RUN_NS (LOOKBACK_MAX_AGE_NS * 3 / 4)

enum {
	/* A stretch of blocks this long replaces a longer one, as it is more recent. */
	AMPLE_BLOCK_FRAMES = 3,
	/* Buffers and queues hide the start of a fault for at least this many frames. */
	HIDDEN_FRAMES = 4,
	RECOVERY_FRAMES = 8,
	SHORT_GAP = 2,
};

static int64_t time_of(const struct pace *pace, uint64_t frame)
{
	return pace->times_ns[frame % PACE_FRAMES];
}

static bool is_healthy(const struct pace *pace, const struct frame *frame, int64_t time_ns)
{
	int64_t latency_ns = time_between(frame->ready_ns, time_ns);

	if (frame->outcome)
		return frame->outcome == OUTCOME_ON_TIME;
	return frame->continuity == CONTINUITY_COUNTED && !frame->gap.missing &&
	       (latency_ns == TIME_UNKNOWN || latency_ns - pace->transit_ns < pace->period_ns);
}

/* A pipeline may take many periods for every frame, and is in trouble only if that grows. */
static void follow_transit(struct pace *pace, const struct frame *frame, int64_t time_ns)
{
	int64_t latency_ns = time_between(frame->ready_ns, time_ns);

	if (stream_is_pipeline(frame->stream) && latency_ns != TIME_UNKNOWN)
		pace->transit_ns =
			pace->healthy_run ? MIN(pace->transit_ns, latency_ns) : latency_ns;
}

/* Of the last frames, those that came over so many periods after the one before. */
static uint32_t count_slow(const struct pace *pace, uint32_t frames, double periods)
{
	uint32_t count = 0;

	for (uint64_t back = 1; back <= frames && back < pace->count; back++)
		count += time_of(pace, pace->count - back) - time_of(pace, pace->count - back - 1) >
			 periods * pace->period_ns;
	return count;
}

static void take_blocks(struct pace *pace, uint64_t first, uint32_t count, uint32_t block_frames)
{
	uint32_t spare = count - HEALTHY_BLOCKS * block_frames;

	pace->healthy.block_frames = block_frames;
	for (uint32_t block = 0; block < HEALTHY_BLOCKS; block++) {
		uint32_t skipped = block < 2 ? 0 : block == 2 ? spare / 2 : spare;

		for (uint32_t i = 0; i <= block_frames; i++)
			pace->healthy.times_ns[block][i] =
				time_of(pace, first + skipped + (uint64_t)block * block_frames + i);
	}
}

/* Between its drops, a stream that is a little too slow has frames with no other fault. */
static bool falls_behind(const struct pace *pace, uint32_t run)
{
	return 5 * count_slow(pace, run, 1) >= 4 * run &&
	       time_of(pace, pace->count - 1) - time_of(pace, pace->count - 1 - run) >
		       (run + 0.25) * pace->period_ns;
}

bool pace_break(struct pace *pace, const struct frame_stream *stream)
{
	uint32_t run = MIN(pace->healthy_run, PACE_FRAMES - 1), hidden, block_frames;

	pace->healthy_run = 0;
	while (run &&
	       time_of(pace, pace->count - 1) - time_of(pace, pace->count - 1 - run) > MAX_RUN_NS)
		run--;
	hidden = MIN(MAX(stream->buffers, HIDDEN_FRAMES), run / 3);
	block_frames = MIN((run - hidden) / HEALTHY_BLOCKS, MAX_BLOCK_FRAMES);
	if (!block_frames || block_frames < MIN(pace->healthy.block_frames, AMPLE_BLOCK_FRAMES) ||
	    falls_behind(pace, run))
		return false;
	take_blocks(pace, pace->count - 1 - run, run - hidden, block_frames);
	return true;
}

bool pace_add(struct pace *pace, const struct frame *frame, int64_t time_ns)
{
	bool renewed = false;

	if (!isnan(frame->period_ns))
		pace->period_ns = frame->period_ns;
	else if (frame->interval_ns > 0 && !pace->period_ns)
		pace->period_ns = frame->interval_ns / (1.0 + frame->gap.missing);
	if (pace->count && is_healthy(pace, frame, time_ns))
		pace->healthy_run++;
	else
		renewed = pace_break(pace, frame->stream);
	follow_transit(pace, frame, time_ns);
	if (frame->continuity == CONTINUITY_START)
		pace->troubled_since_ns = time_ns;
	else if (pace->healthy_run >= RECOVERY_FRAMES)
		pace->troubled_since_ns = time_of(pace, pace->count - HIDDEN_FRAMES);
	pace->short_gaps =
		pace->short_gaps << 1 | (frame->gap.missing && frame->gap.missing <= SHORT_GAP);
	pace->times_ns[pace->count++ % PACE_FRAMES] = time_ns;
	return renewed;
}

double pace_frames_in(const struct pace *pace, struct range range)
{
	struct range cycle = { range.end_ns, range.end_ns }; /* the last one may still go on */
	double frames = 0;

	for (uint64_t back = 1; back <= MIN(pace->count, PACE_FRAMES); back++) {
		cycle = (struct range){ time_of(pace, pace->count - back), cycle.begin_ns };
		if (range_length(cycle))
			frames += (double)range_length(range_within(cycle, range)) /
				  range_length(cycle);
		if (cycle.begin_ns <= range.begin_ns)
			break;
	}
	return frames;
}

int64_t pace_frame_before(const struct pace *pace, int64_t time_ns)
{
	for (uint64_t back = 1; back <= MIN(pace->count, PACE_FRAMES); back++) {
		int64_t frame_ns = time_of(pace, pace->count - back);

		if (frame_ns <= time_ns)
			return time_ns - frame_ns < 2 * pace->period_ns ? frame_ns : time_ns;
	}
	return time_ns;
}

int64_t pace_healthy_frame(const struct pace *pace)
{
	return pace->healthy.block_frames ? healthy_block(&pace->healthy, 1).begin_ns
					  : TIME_UNKNOWN;
}

bool pace_is_overloaded(const struct pace *pace)
{
	return 2 * count_slow(pace, RECOVERY_FRAMES, 1.02) > RECOVERY_FRAMES ||
	       __builtin_popcount(pace->short_gaps) > 2;
}
