/* The few messages of Perfetto's trace format that the export needs. */
#pragma once

#include "base/buffer.h"
#include "timeline/event.h"

struct perfetto_file {
	struct buffer *out;
	int64_t start_ns; /* the clock's reading at time 0 */
	unsigned clock_id;
	uint64_t last_uuid;
};

struct perfetto_track {
	const char *name;
	const char *description;
	uint64_t parent; /* or 0 */
	bool counter;
	const char *unit;
};

struct perfetto_slice {
	uint64_t track;
	const char *category;
	const char *name;
	int64_t begin_ns;
	int64_t end_ns;		       /* TIME_UNKNOWN for an instant */
	const struct field *arguments; /* stb_ds array of whole numbers and texts */
	const uint64_t *outgoing;
	size_t outgoing_count;
	const uint64_t *incoming;
	size_t incoming_count;
};

/* Before all else. `clock` may be NULL. */
void perfetto_put_clock(struct perfetto_file *file, const char *clock, int64_t start_ns,
			int64_t from_ns);
/* Its clock snapshots lie at `from_ns` and here, so a reader knows how long was measured. */
void perfetto_put_end(struct perfetto_file *file, int64_t time_ns);
/* Before the first stack sample. */
void perfetto_put_sampled_event(struct perfetto_file *file, const char *name);
/* Returns the track's id. */
uint64_t perfetto_put_track(struct perfetto_file *file, struct perfetto_track track);
void perfetto_put_slice(struct perfetto_file *file, const struct perfetto_slice *slice);
void perfetto_put_value(struct perfetto_file *file, uint64_t track, int64_t time_ns, double value);

/* A packet whose one payload is that field of a TracePacket, already encoded. */
void perfetto_put_packet(struct perfetto_file *file, unsigned field, struct text payload);
void perfetto_put_timed_packet(struct perfetto_file *file, int64_t time_ns, unsigned field,
			       struct text payload);
