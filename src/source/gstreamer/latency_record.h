/* A record of the stock tracer: `element-latency, element=(string)x, time=(guint64)1, ...;` */
#pragma once

#include "base/text.h"

struct latency_record {
	bool of_element;     /* otherwise of the way from a source to a sink */
	struct text element; /* or the source. Names are as written, perhaps with backslashes. */
	struct text sink;
	int64_t latency_ns;
	int64_t end_ns; /* since gst_init(); TIME_UNKNOWN before GStreamer 1.14 */
};

bool latency_record_starts(struct text text);
/* False if it is cut or damaged. */
bool latency_record_parse(struct text text, struct latency_record *record);
