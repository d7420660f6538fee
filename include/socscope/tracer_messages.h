/*
 * What the GStreamer tracer and the recorder agree on. Not installed.
 *
 * The tracer's rings have TRACER_MESSAGES in place of a schema. A message's payload is one of the
 * structs here, then the name of its element with no NUL. Times are CLOCK_MONOTONIC ns.
 */
#pragma once

#include <stdint.h>

#define TRACER_MESSAGES "gstreamer.tracer/1"
#define TRACER_NO_TIME UINT64_MAX

enum { TRACER_MAX_NAME = 64 };

enum tracer_message {
	/* struct tracer_span */
	TRACER_CALL, /* an element was given a buffer, or asked for one */
	TRACER_LOOP, /* an element that drives a thread was between two pushes */
	/* struct tracer_level */
	TRACER_LEVEL,
	/* struct tracer_flow */
	TRACER_PASS, /* a sink has rendered buffers, or another element hands them on */
	TRACER_DROP,
	TRACER_STOP, /* the element has left its stream, and may never have another */
	TRACER_MESSAGE_TYPES,
};

struct tracer_span {
	uint64_t begin_ns;
	uint64_t end_ns;
	uint64_t nested_ns; /* spent in other elements */
};

struct tracer_level {
	uint32_t element; /* unique in its process */
	uint32_t buffers;
};

enum tracer_flag {
	TRACER_RESTARTED = 1 << 0, /* a flush or a change of state came before these buffers */
	TRACER_UNTOLD = 1 << 1,	   /* the element may drop buffers without telling */
};

struct tracer_flow {
	uint32_t element;
	uint32_t count; /* of the buffers that this message is about */
	/* Totals that include those, so that a lost message loses no drop. They wrap. */
	uint32_t passed;
	uint32_t dropped;
	/* The rest is for TRACER_PASS, and about its first buffer. */
	uint64_t flags;
	uint64_t pushed_ns; /* when the push into the sink, or out of another element, began */
	uint64_t origin_ns; /* when it left its source */
	uint64_t stamp_ns;  /* its own, on no clock */
	uint64_t duration_ns;
};
