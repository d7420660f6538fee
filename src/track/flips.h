/*
 * Turns one display's flips into frames, and tells a missed flip from a screen that had nothing new
 * to show. docs/displays.md gives the rules. A flip after a break waits for those that follow.
 */
#pragma once

#include "timeline/outlet.h"
#include "track/producers.h"

struct flip {
	int64_t time_ns;
	uint32_t sequence; /* of its vblank */
	uint32_t vblanks;  /* since the flip before; 0 if that is unknown */
	bool over_loss;	   /* trace events are missing since then */
	bool overran;	   /* work that took too long held it up */
	struct flip_work work;
};

/* Start from { 0 }, and set the first two. */
struct flips {
	const struct outlet *outlet;
	struct frame_stream *stream;
	struct flip *recent; /* stb_ds array */
	size_t waiting;	     /* the last of them */
	bool has_holes;	     /* events are missing, and nothing says where */
	int64_t last_gap_ns;
	/* Of the latest healthy flips. */
	double cadence; /* or 0 */
	double usual_own_ns;
	double usual_job_ns;
	size_t catching_up; /* early flips still to come */
};

void flips_add(struct flips *flips, struct flip flip);
/* Emits the frames that need no later ones; with TIME_LIMIT, all. */
void flips_release(struct flips *flips, int64_t now_ns);
/* Events since then prove to be missing. */
void flips_doubt(struct flips *flips, int64_t from_ns);
void flips_free(struct flips *flips);
