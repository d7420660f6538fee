/*
 * How kernel traces travel as packets.
 *
 * Their layout is that of source/tracepoints/layout.h.
 *
 * FTRACE_PAGES is that of source/tracepoints/page_packet.h. Version 2 is the same, but never names
 * callers; nor does version 1 list processes, video nodes or quotas.
 *
 * FTRACE_TEXT. A packet is whole lines of the text.
 */
#pragma once

#include "source/tracepoints/layout.h"
#include "source/tracepoints/page_packet.h"
#include "timeline/packet.h"
#include "timeline/system_event.h"

#define FTRACE_PAGES_2 "ftrace.pages/2"
#define FTRACE_PAGES_1 "ftrace.pages/1"
#define FTRACE_TEXT "ftrace.text/1"

/* For a trace clock that counts something other than time. */
#define FTRACE_ASSUMED_RATE_NOTE                                                                   \
	"the trace's clock counts ticks, taken to be nanoseconds; --clock-rate gives their rate"

enum { FTRACE_MAX_CPUS = SYSTEM_MAX_CPUS };

/* A stream with no tick rate counts nanoseconds. */
static inline uint64_t ftrace_ns(const struct stream *stream, uint64_t ticks)
{
	return stream->tick_rate ? (uint64_t)ticks_to_ns(ticks, stream->tick_rate) : ticks;
}
