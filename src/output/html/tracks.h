/* The rows and charts of a page, each summed up in buckets of equal length. */
#pragma once

#include "analysis/report.h"
#include "output/encode/json.h"
#include "output/marks.h"
#include "output/tracks.h"

enum { HTML_MAX_THREADS = 48, HTML_MAX_COUNTERS = 256 };

struct html_track {
	enum track_kind kind;
	char *name;
	const struct timeline *timeline;
	const struct engine *engine;
	const struct series *series;
	const char *method;
	bool estimated;
	double deadline_ns; /* of frames */
	struct bucket *buckets;

	/* Of a counter. */
	bool had_partial;
	bool momentary; /* its samples are points in time, not stretches */
	double level;	/* the latest reading, which stands until the next; or NAN */
	int64_t level_ns;
	int64_t previous_stood_ns;
};

struct html_tracks {
	const struct report *report;
	struct html_track *list;
	struct {
		struct track_key key;
		size_t value;
	} * index;
	size_t counts[TRACK_KINDS];
	bool counters_left_out;
	struct charted {
		char *key;
	} * charted; /* the titles of the transient series that get a chart */
	int64_t from_ns;
	int64_t to_ns;
	int64_t bucket_ns;
	size_t bucket_count;
	struct arena arena;
};

void html_tracks_init(struct html_tracks *tracks, const struct report *report);
void html_tracks_free(struct html_tracks *tracks);

/* Valid until the next call. NULL for a counter past the limit. */
struct html_track *html_track_of(struct html_tracks *tracks, const struct event *event);
void html_tracks_add_mark(struct html_tracks *tracks, struct html_track *track,
			  const struct event *event, const struct mark *mark);
void html_tracks_add_value(struct html_tracks *tracks, struct html_track *track, int64_t begin_ns,
			   int64_t end_ns, double value);

/* `main` is the timeline that counts as aligned. */
void html_tracks_write(const struct html_tracks *tracks, const struct timeline *main,
		       bool with_buckets, struct json_out *json);
