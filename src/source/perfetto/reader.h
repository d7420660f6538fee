/* What the parts of the Perfetto importer share while they read a file. */
#pragma once

#include "source/perfetto/wire.h"
#include "source/translated/translation.h"

struct perfetto_reader {
	struct translation *translation;
	struct trace_clocks *clocks;
	struct sequences *sequences;
	struct described_tracks *tracks;
	struct kernel_events *kernel_events;
	struct frame_timeline *frame_timeline;
	struct own_export *own_export; /* NULL unless socscope wrote the file */
	struct numbered_track {
		uint64_t key;
		uint32_t value;
	} * rails, *gpu_counters;
	uint64_t last_task_id;
	uint64_t packet_count;
	uint32_t payload_names[256]; /* for tallies, by field number */
	struct buffer unpacked;
	int64_t unpacking_credit; /* in bytes */
	bool ring_wrapped;
	bool old_kernel; /* before 4.14, which gave the bits of a thread's state other meanings */

	/* Of the packet that is being read. */
	struct sequence *sequence;
	int64_t time_ns; /* or TIME_UNKNOWN */
};

static inline uint32_t reader_name(struct perfetto_reader *reader, struct wire_field field)
{
	return translation_name(reader->translation, field.bytes);
}

static inline void reader_damaged(struct perfetto_reader *reader)
{
	translation_lose(reader->translation, 1, "packets that are damaged");
}

/* Whether the packet has a time; if not, it counts as lost. */
static inline bool reader_has_time(struct perfetto_reader *reader)
{
	if (reader->time_ns == TIME_UNKNOWN)
		translation_lose(reader->translation, 1,
				 "packets with no time, or on a clock that no snapshot links");
	return reader->time_ns != TIME_UNKNOWN;
}

/* Ids of threads and processes are 32 bits wide, and may be absent. */
static inline int64_t wire_id(struct wire_field field)
{
	return field.number && (int32_t)field.value >= 0 ? (int32_t)field.value : PID_UNKNOWN;
}
