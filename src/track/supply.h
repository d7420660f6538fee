/*
 * Judges whether a driver had the buffers that it needs. That takes its habits, or, where they are
 * unknown, what it has been seen to survive. Start from { 0 }.
 */
#pragma once

#include "catalog/camera_driver.h"
#include "timeline/frame.h"

/* The driver's stock after each of the frames just before one, the latest first. */
struct recent_supply {
	struct supply after[CAMERA_MAX_AHEAD];
	int64_t next_ready_ns[CAMERA_MAX_AHEAD]; /* when it finished the frame after each */
	size_t count;
	bool incomplete; /* the last is only what was seen once the trace had begun */
};

struct supply_judge {
	uint32_t ahead; /* as in struct camera_driver; 0 if unknown */
	/* The longest time with that many spare buffers that cost no frame. */
	int64_t survived_ns[CAMERA_MAX_AHEAD];
	uint32_t most_spare;
	size_t clean_frames; /* in a row */
};

/* Fewer spare buffers than this may cost a frame. */
uint32_t supply_needed(const struct supply_judge *judge);
/* Whether full buffers were piling up. `period_ns` may be NAN. */
bool supply_shows_backlog(const struct supply *supply, double period_ns);
/* The worst of the recent supply, with its state. `period_ns` may be NAN. */
struct supply supply_judge(const struct supply_judge *judge, const struct recent_supply *recent,
			   double period_ns);
/* `clean` says that no frame is missing before the one that this supply led up to. */
void supply_learn(struct supply_judge *judge, const struct recent_supply *recent, bool clean);
