/* The tracks, threads and processes that a trace describes. */
#pragma once

#include "source/perfetto/reader.h"

struct described_tracks *described_tracks_new(void);
void described_tracks_free(struct described_tracks *tracks);

void tracks_read_descriptor(struct perfetto_reader *reader, struct text descriptor);
void tracks_read_process_tree(struct perfetto_reader *reader, struct text tree);
/* These two return the track. */
uint32_t tracks_read_process(struct perfetto_reader *reader, struct text descriptor);
uint32_t tracks_read_thread(struct perfetto_reader *reader, struct text descriptor);

/* Tracks of one name are one in the translation, so a cookie keeps their slices apart. */
struct described_track {
	uint32_t track;
	uint64_t cookie;
};

/* One that has not been described yet may still be. */
struct described_track track_of_uuid(struct perfetto_reader *reader, uint64_t uuid);
