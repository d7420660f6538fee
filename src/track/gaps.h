/*
 * Counts the frames that are missing between two that were delivered, from their numbers and their
 * time stamps. docs/counting-drops.md gives the rules. An interval may have to wait for the next
 * few, which tell a gap from a change of rate.
 */
#pragma once

#include "catalog/camera_driver.h"
#include "track/period.h"

/* How many intervals may wait. */
enum { GAPS_MAX_WAITING = PERIOD_MAX_INTERVALS / 2 };

struct gap_counter {
	enum numbering numbering;
	struct frame_period period;
	struct frame_interval intervals[PERIOD_MAX_INTERVALS];
	size_t count;
	size_t waiting;	      /* the last of them */
	uint32_t pauses;      /* off the beat, as a triggered camera's are */
	uint64_t since_pause; /* in frames */
	/* Skips in a row that the time agreed with; enough of them show that numbers count frames.
	 */
	uint32_t confirmed_skips;
	bool numbers_move; /* some drivers leave them all 0 */
};

struct gap_count {
	enum continuity continuity;
	uint32_t missing;
	enum gap_evidence detected_by;
};

/* Also when the stream starts again. */
void gaps_reset(struct gap_counter *counter);
void gaps_add(struct gap_counter *counter, struct frame_interval interval);

/* The waiting intervals, the oldest first. The caller may revise what they say of buffers. */
static inline struct frame_interval *gaps_waiting(struct gap_counter *counter)
{
	return counter->intervals + counter->count - counter->waiting;
}

/* Counts for the oldest waiting interval. False if that needs later ones, unless it is `due`. */
bool gaps_count(struct gap_counter *counter, bool due, struct gap_count *count);
/* The period, or for an uneven stream the mean time for a frame; NAN if nothing is timed. */
double gaps_usual_ns(const struct gap_counter *counter);
/* How long a silence must last to be a stall. */
int64_t gaps_stall_ns(const struct gap_counter *counter);
