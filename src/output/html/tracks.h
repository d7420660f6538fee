/* The tracks of a page: one for each stream, engine, CPU, element and series, and three for a
 * thread. */
#pragma once

#include "analysis/report.h"
#include "output/html/buckets.h"
#include "output/tracks.h"

enum html_track_kind {
	HTML_FRAMES,
	HTML_ENGINE,
	HTML_CPU,
	HTML_LOSSES,
	HTML_ELEMENT,
	HTML_STATES,
	HTML_SPANS,
	HTML_SAMPLES, /* of stacks */
	HTML_COUNTER,
	HTML_TRACK_KINDS,
};

struct html_track {
	size_t index;
	enum html_track_kind kind;
	const char *name;
	const struct timeline *timeline;
	struct owner owner; /* its tid is unknown if it is no one thread's */
	bool is_rest;	    /* it is shared by those past the limit */
	const char *method;
	bool estimated;
	const struct engine *engine;
	bool shows_fences; /* otherwise what its tasks wait for is unknown */
	const struct frame_stream *stream;
	double deadline_ns; /* of frames; or NAN */
	struct buckets buckets;

	/* Of a counter. */
	const struct series *series;
	bool had_partial;
	bool from_glimpses; /* the report's figure is not a sum of the samples that are drawn */
	bool momentary;	    /* its samples are points in time, not stretches */
	bool holding;	    /* of a held series: the latest sample, which stands until the next */
	double level;
	char *reason;
	int64_t level_ns;
};

struct html_tracks {
	const struct report *report;
	struct html_track **list;
	struct {
		struct track_key key;
		struct html_track *value;
	} * index;
	size_t counts[HTML_TRACK_KINDS];
	bool left_out[HTML_TRACK_KINDS];
	struct charted {
		char *key;
	} * charted; /* the titles of the transient series that get a chart */
	struct chosen_thread {
		int64_t key;
	} * chosen; /* the ids of the threads that get tracks however many come before them */
	int64_t from_ns;
	int64_t to_ns;
	size_t fine_buckets, coarse_buckets;
	struct arena arena;
};

void html_tracks_init(struct html_tracks *tracks, const struct report *report);
void html_tracks_free(struct html_tracks *tracks);

/* The event's track of that kind. NULL for a counter past the limit. */
struct html_track *html_track_of(struct html_tracks *tracks, enum html_track_kind kind,
				 const struct event *event);

/* `main` is the timeline that counts as aligned. */
void html_tracks_write(const struct html_tracks *tracks, const struct timeline *main,
		       bool with_buckets, struct json_out *json);
