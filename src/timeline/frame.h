/* What is seen of a stream's frames, and what the analysis of causes adds to that. */
#pragma once

#include "timeline/cause.h"

/* Whether the driver had the buffers that it needs. */
enum supply_state {
	SUPPLY_UNSEEN,	 /* the trace does not show its buffers */
	SUPPLY_DOUBTFUL, /* it had few, and whether that was too few is unknown */
	SUPPLY_AMPLE,
	SUPPLY_SHORT,
};

/* The driver's stock at its lowest, shortly before a frame. */
struct supply {
	enum supply_state state;
	uint32_t spare;	      /* buffers left to it */
	uint32_t uncollected; /* full ones that waited for the application, at `end_ns` */
	int64_t begin_ns;     /* either time may be TIME_UNKNOWN */
	int64_t end_ns;	      /* when it got another */
	struct owner holder;  /* the thread that gave it that one */
	int64_t paired_ns;    /* when it had two at once again; or TIME_UNKNOWN */
};

enum gap_evidence {
	GAP_BY_SEQUENCE,
	GAP_BY_TIMESTAMP,
	GAP_BY_CADENCE,
	GAP_BY_ELEMENT,
	GAP_BY_COMPOSITOR
};

static inline const char *gap_evidence_name(enum gap_evidence evidence)
{
	static const char *const names[] = { "sequence", "timestamp", "cadence", "element",
					     "compositor" };

	return names[evidence];
}

/* Frames that the device made, or should have, but never delivered. */
struct gap {
	uint32_t after_sequence;
	uint32_t missing;
	int64_t time_ns; /* when the frame before them was ready */
	enum gap_evidence detected_by;
};

/* What is known of the frames between one that arrived and the one before it. */
enum continuity {
	CONTINUITY_START,   /* there are none: the stream starts, or starts again */
	CONTINUITY_COUNTED, /* the gap says how many there are */
	/* With the rest, their number is unknown. */
	CONTINUITY_LOST,    /* trace events are missing or damaged */
	CONTINUITY_UNTIMED, /* there are neither numbers nor times to count by */
	CONTINUITY_STALLED, /* the stream stood still */
	CONTINUITY_STARVED, /* the driver ran out of buffers, and the stream keeps no beat */
	/* It ran out at every frame, so its true period may be a fraction of the one seen. */
	CONTINUITY_ALWAYS_STARVED,
	/* Its numbers skip at every frame, which some drivers' do with none lost. */
	CONTINUITY_ALWAYS_SKIPPING,
	CONTINUITY_UNTOLD, /* its element may drop frames without telling */
	CONTINUITIES,
};

enum frame_damage { DAMAGE_NONE, DAMAGE_FLAGGED, DAMAGE_SHORT };

/* NULL for none. */
static inline const char *damage_name(enum frame_damage damage)
{
	return damage == DAMAGE_NONE ? NULL : damage == DAMAGE_SHORT ? "short" : "flagged";
}

/* What a compositor says of a frame. */
enum frame_outcome {
	OUTCOME_UNJUDGED,
	OUTCOME_ON_TIME,
	OUTCOME_LATE,	    /* whoever made it missed the deadline */
	OUTCOME_SHOWN_LATE, /* the display did */
	OUTCOME_DROPPED,
	FRAME_OUTCOMES,
};

/*
 * The thread that had to act for the missing frames to get through, from when it last did so in
 * time until it did again. A camera's is its driver's; the supply tells of the application's.
 */
struct holdup {
	struct owner thread; /* its tid is PID_UNKNOWN or 0 if there is none */
	int64_t begin_ns;
	int64_t end_ns;
	/* The engine whose job for the frame overran, or NULL; from its submit to its end. */
	const struct engine *engine;
	int64_t job_ns;
	int64_t usual_job_ns;
};

/* A frame that its owner received at the event's time. */
struct frame {
	const struct frame_stream *stream;
	uint32_t sequence;
	enum frame_damage damage;
	enum frame_outcome outcome;
	bool absent;	     /* no frame has followed the gap, so this one only carries that */
	int64_t ready_ns;    /* when the driver finished it, or TIME_UNKNOWN */
	int64_t interval_ns; /* since the frame before, at the device; or TIME_UNKNOWN */
	double period_ns;    /* of the device just now; NAN unless it keeps a steady beat */
	enum continuity continuity;
	struct gap gap; /* just before this frame; `missing` is 0 if none */
	struct supply supply;
	struct holdup holdup;
};

/* A stream that is switched on has delivered nothing from `begin_ns` to the event's time. */
struct stall {
	const struct frame_stream *stream;
	int64_t begin_ns;
	bool over; /* otherwise it goes on, and is told again with each period */
	struct supply supply;
};

enum cause_kind {
	CAUSE_UNKNOWN,
	CAUSE_NO_BUFFER, /* the application had left the driver no buffer to fill */
	CAUSE_DRIVER,	 /* the driver had what it needs */
};

static inline const char *cause_kind_name(enum cause_kind kind)
{
	return kind == CAUSE_NO_BUFFER ? "no_buffer" : kind == CAUSE_DRIVER ? "driver" : "unknown";
}

/* Why a gap or a stall came about. */
struct cause {
	enum cause_kind kind;
	enum supply_state supply;
	/* With CAUSE_NO_BUFFER: for how long, who had the buffers, and doing what. */
	int64_t starved_ns;
	uint32_t buffers; /* 0 if unknown */
	uint32_t held;
	uint32_t uncollected;
	struct owner holder;
	struct thread_time holder_time;
};

struct explanation {
	struct cause cause;	       /* of the gap or the stall */
	struct thread_time owner_time; /* while the frame lay ready */
	const struct chain *chain;     /* NULL unless there is a gap or a stall */
	uint32_t dropped_upstream;     /* of the gap's frames, those that another stream counts */
};
