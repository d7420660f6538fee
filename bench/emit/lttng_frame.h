/* The event of bench.json as an LTTng-UST tracepoint. LTTng includes this file several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng_frame.h"

#if !defined(LTTNG_FRAME_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LTTNG_FRAME_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(bench, frame,
	LTTNG_UST_TP_ARGS(uint32_t, stream, uint32_t, sequence, uint64_t, address),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer(uint32_t, stream, stream)
		lttng_ust_field_integer(uint32_t, sequence, sequence)
		lttng_ust_field_integer(uint64_t, address, address)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
