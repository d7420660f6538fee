/* What each of a camera's frames shows as it arrives, before anything is judged. */
#pragma once

#include "track/buffers.h"
#include "track/period.h"
#include "track/supply.h"

struct arrival {
	struct frame frame;
	struct owner owner;
	int64_t time_ns;
	int64_t stamp_ns;  /* or TIME_UNKNOWN */
	bool counted;	   /* if not, its interval waits in the gap counter */
	bool waited;	   /* for the application, while the next frame came */
	bool follows_wait; /* the frame before it did */
	struct recent_supply recent;
	struct supply left; /* what the driver had once it had finished this frame */
};

/* Start from { 0 }. */
struct arrivals {
	uint64_t count;
	struct arrival last;
	uint32_t earlier_sequence; /* of the frame before that */
	/* The most that stamps have been ahead of the trace's clock, at these two moments. */
	int64_t lead_at_ready_ns, lead_at_receipt_ns;
};

/*
 * A frame that starts a run comes back as counted. Any other fills in the interval that led up to
 * it, which is `over_loss` if its number is impossible. `usual_ns` is the time for a frame, or NAN.
 */
struct arrival arrivals_add(struct arrivals *arrivals, const struct delivery *delivery,
			    bool restarted, double usual_ns, struct frame_interval *interval);
