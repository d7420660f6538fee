/* The gaps, stalls or late frames of all streams, in groups that have one cause. */
#pragma once

#include "analysis/report.h"

struct incident {
	const struct report_frame_stream *stream;
	int64_t time_ns;
	int64_t length_ns; /* of the shortage, the silence or the latency */
	uint64_t frames;
	bool by_timestamp;
	struct blame blame;
	struct thread_time thread_time;
};

struct group {
	const struct worst_chain *worst;
	struct cause supply; /* of the one in which the application held fewest buffers */
	bool over;	     /* of stalls */
	struct incident *incidents;
};

/* Each is an stb_ds array for groups_free(). One fault is one group, whichever streams feel it. */
struct group *groups_of_gaps(const struct report *report);
struct group *groups_of_stalls(const struct report_frame_stream *stream);
/* Leaves out the frames that are part of a gap's or a stall's story. */
struct group *groups_of_late_frames(const struct report *report,
				    const struct report_frame_stream *stream);
void groups_free(struct group *groups);

const struct incident *group_worst(const struct group *group);
/* Of that stream, or with NULL of all. */
uint64_t group_frames(const struct group *group, const struct report_frame_stream *stream);
