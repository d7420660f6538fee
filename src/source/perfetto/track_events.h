/* The slices, instants and counter values that programs write through Perfetto's SDK. */
#pragma once

#include "source/perfetto/reader.h"

/* The fields of TrackEvent. */
enum {
	TRACK_EVENT_DELTA_US = 1,
	TRACK_EVENT_ANNOTATIONS = 4,
	TRACK_EVENT_LEGACY = 6,
	TRACK_EVENT_TYPE = 9,
	TRACK_EVENT_NAME_ID = 10,
	TRACK_EVENT_TRACK = 11,
	TRACK_EVENT_TIME_US = 16,
	TRACK_EVENT_CATEGORY = 22,
	TRACK_EVENT_NAME = 23,
	TRACK_EVENT_VALUE = 30,
	TRACK_EVENT_REAL_VALUE = 44,
	TRACK_EVENT_FLOWS = 47,
	TRACK_EVENT_TERMINATING_FLOWS = 48,
};

enum track_event_type { TYPE_BEGIN = 1, TYPE_END, TYPE_INSTANT, TYPE_COUNTER };

/* Returns whether it was used. */
bool track_events_read(struct perfetto_reader *reader, struct text event);
/* In old traces, a sequence has one thread, and its events count their times from this. */
void track_events_read_thread(struct perfetto_reader *reader, struct text descriptor);
