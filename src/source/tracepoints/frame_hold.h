/*
 * A jump in sequence numbers is a gap only if no trace events were lost meanwhile, and a trace may
 * tell of a loss well after it began. So frames wait here, from a jump on, until that is settled.
 */
#pragma once

#include "timeline/outlet.h"

struct frame_hold {
	const struct outlet *outlet;
	bool has_holes; /* events are missing, at unknown times */
	struct held_frame {
		struct frame frame;
		struct owner owner;
		int64_t previous_ns; /* when the frame before it was received */
		int64_t time_ns;
	} * frames;
	struct blind_spell {
		int64_t from_ns;
		int64_t to_ns;
	} * blind;
};

void frame_hold_add(struct frame_hold *hold, const struct held_frame *frame);
void frame_hold_lose(struct frame_hold *hold, int64_t from_ns, int64_t to_ns);
void frame_hold_settle(struct frame_hold *hold, int64_t time_ns);
void frame_hold_free(struct frame_hold *hold);
