#include <math.h>

#include "output/html/tracks.h"
#include "timeline/series_copy.h"
#include "timeline/timeline.h"

#define OTHER_THREADS (UINT64_C(1) << 63)

/* A bucket takes up to about 50 bytes of the page. */
enum { BUCKET_BUDGET = 50000, MAX_BUCKETS = 4096, MIN_BUCKETS = 16 };

/* web/model.js reads the same four figures, in this order. */
struct bucket {
	union {
		struct {
			double count;
			double busy_ns;
			double lost; /* frames, or records */
			double late;
		};
		struct {
			double weight; /* ns that were covered, or moments */
			double sum;    /* of amounts, or of levels times their weight */
			double min;    /* levels, or rates per second */
			double max;
		};
		double figures[4];
	};
};

static int heaviest_first(const void *left, const void *right)
{
	const struct report_counter *a = left, *b = right;
	int order = ORDER(series_measures(b->series, "load"), series_measures(a->series, "load"));

	return order ? order : ORDER(fmax(b->mean, -1), fmax(a->mean, -1));
}

/* Processes share the charts that the hardware leaves over, and the busiest get them. */
static void choose_counters(struct html_tracks *tracks)
{
	struct report_counter *transient = NULL;
	struct buffer title = { 0 };
	ptrdiff_t room = HTML_MAX_COUNTERS;

	array_each(counter, tracks->report->counters) {
		if (counter->series->transient)
			arrput(transient, *counter);
		else
			room--;
	}
	array_sort(transient, heaviest_first);
	for (ptrdiff_t i = 0; i < MIN(room, arrlen(transient)); i++) {
		struct charted charted = { arena_string(
			&tracks->arena, series_title(&title, transient[i].series)) };

		shputs(tracks->charted, charted);
	}
	buffer_free(&title);
	arrfree(transient);
}

static bool has_room(struct html_tracks *tracks, const struct series *series)
{
	struct buffer title = { 0 };
	bool chosen =
		!series->transient || shgeti(tracks->charted, series_title(&title, series)) >= 0;

	buffer_free(&title);
	return chosen && tracks->counts[TRACK_COUNTER] < HTML_MAX_COUNTERS;
}

void html_tracks_init(struct html_tracks *tracks, const struct report *report)
{
	size_t expected = 1 + arrlenu(report->engines) + arrlenu(report->frame_streams) +
			  MIN(arrlenu(report->spans), HTML_MAX_THREADS) +
			  MIN(arrlenu(report->counters), HTML_MAX_COUNTERS);
	int64_t length_ns = MAX(report->duration_ns, 1);

	array_each(input, report->inputs)
		length_ns = MAX(length_ns, input->duration_ns);
	*tracks = (struct html_tracks){
		.report = report,
		.from_ns = report->from_ns,
		.to_ns = report->from_ns + length_ns,
		.bucket_count = MAX(MIN(BUCKET_BUDGET / expected, MAX_BUCKETS), MIN_BUCKETS),
	};
	tracks->bucket_ns = length_ns / (int64_t)tracks->bucket_count + 1;
	choose_counters(tracks);
}

void html_tracks_free(struct html_tracks *tracks)
{
	array_each(track, tracks->list) {
		free(track->name);
		free(track->buckets);
	}
	arrfree(tracks->list);
	hmfree(tracks->index);
	shfree(tracks->charted);
	arena_free(&tracks->arena);
}

static double deadline_of(const struct report *report, const char *name)
{
	if (report->deadline_ns)
		return report->deadline_ns;
	/* The report comes from an earlier pass, which had subjects of its own. */
	array_each(stream, report->frame_streams)
		if (strcmp(stream->stream->name, name) == 0)
			return stream_is_pipeline(stream->stream) ? NAN : stream->period_ns;
	return NAN;
}

static void add_track(struct html_tracks *tracks, struct track_key key, const struct event *event)
{
	struct buffer label = { 0 };
	struct track shared = track_of(event, &label);
	struct html_track track = {
		.kind = shared.kind,
		.name = xstrdup(key.subject == OTHER_THREADS ? "Other threads" : shared.name),
		.timeline = event->timeline,
		.engine = shared.kind == TRACK_ENGINE ? event->task->engine : NULL,
		.series = shared.kind == TRACK_COUNTER
				  ? series_keep(event->sample.series, &tracks->arena)
				  : NULL,
		.method = shared.method,
		.estimated = shared.estimated,
		.deadline_ns = shared.kind == TRACK_FRAMES
				       ? deadline_of(tracks->report, shared.name)
				       : NAN,
		.level = NAN,
	};

	track.buckets = xcalloc(tracks->bucket_count, sizeof(*track.buckets));
	hmput(tracks->index, key, arrlenu(tracks->list));
	arrput(tracks->list, track);
	tracks->counts[key.kind]++;
	buffer_free(&label);
}

struct html_track *html_track_of(struct html_tracks *tracks, const struct event *event)
{
	struct track_key key = track_key_of(event);
	ptrdiff_t at = hmgeti(tracks->index, key);

	if (at < 0 && key.kind == TRACK_COUNTER && !has_room(tracks, event->sample.series)) {
		tracks->counters_left_out = true;
		return NULL;
	}
	if (at < 0 && key.kind == TRACK_THREAD && tracks->counts[key.kind] >= HTML_MAX_THREADS) {
		key.subject = OTHER_THREADS;
		at = hmgeti(tracks->index, key);
	}
	if (at >= 0)
		return &tracks->list[tracks->index[at].value];
	add_track(tracks, key, event);
	return &arrlast(tracks->list);
}

static size_t bucket_at(const struct html_tracks *tracks, int64_t time_ns)
{
	return (MIN(MAX(time_ns, tracks->from_ns), tracks->to_ns) - tracks->from_ns) /
	       tracks->bucket_ns;
}

static double overlap_ns(const struct html_tracks *tracks, size_t bucket, int64_t begin_ns,
			 int64_t end_ns)
{
	int64_t from_ns = tracks->from_ns + (int64_t)bucket * tracks->bucket_ns;

	return MAX(MIN(end_ns, from_ns + tracks->bucket_ns) - MAX(begin_ns, from_ns), 0);
}

void html_tracks_add_mark(struct html_tracks *tracks, struct html_track *track,
			  const struct event *event, const struct mark *mark)
{
	size_t first = bucket_at(tracks, mark->begin_ns), last = bucket_at(tracks, mark->end_ns);
	struct bucket *bucket = &track->buckets[first];

	if (mark->kind == MARK_QUEUE || mark->kind == MARK_PHASE || mark->kind == MARK_STALL)
		return;
	if (mark->kind == MARK_GAP) {
		bucket->lost += event->frame->gap.missing;
		return;
	}
	bucket->count++;
	if (mark->kind == MARK_FRAME)
		bucket->late += mark->end_ns - mark->begin_ns > track->deadline_ns;
	else if (mark->kind == MARK_LOSS)
		bucket->lost += event->loss.records;
	else if (!mark->state)
		for (size_t i = first; i <= last; i++)
			track->buckets[i].busy_ns +=
				overlap_ns(tracks, i, mark->begin_ns, mark->end_ns);
}

static void add_to_bucket(struct bucket *bucket, double weight, double sum, double value)
{
	if (!weight)
		return;
	bucket->min = bucket->weight ? fmin(bucket->min, value) : value;
	bucket->max = bucket->weight ? fmax(bucket->max, value) : value;
	bucket->weight += weight;
	bucket->sum += sum;
}

void html_tracks_add_value(struct html_tracks *tracks, struct html_track *track, int64_t begin_ns,
			   int64_t end_ns, double value)
{
	size_t first = bucket_at(tracks, begin_ns), last = bucket_at(tracks, end_ns);
	bool amount = track->series->kind == SERIES_AMOUNT;
	double per_ns;

	if (begin_ns == end_ns) {
		add_to_bucket(&track->buckets[first], 1, value, value);
		return;
	}
	per_ns = amount ? value / (end_ns - begin_ns) : value;
	for (size_t i = first; i <= last; i++) {
		double weight = overlap_ns(tracks, i, begin_ns, end_ns);

		add_to_bucket(&track->buckets[i], weight, per_ns * weight,
			      amount ? per_ns * NS_PER_S : value);
	}
}

static void put_buckets(const struct html_tracks *tracks, const struct html_track *track,
			struct json_out *json)
{
	put_array(json, "buckets");
	for (size_t i = 0; i < tracks->bucket_count; i++) {
		for (size_t j = 0; j < ARRAY_SIZE(track->buckets->figures); j++) {
			double figure = track->buckets[i].figures[j];

			/* Six digits are more than a chart can show, and keep the page small. */
			buffer_printf(json->buffer, i || j ? ",%.6g" : "%.6g",
				      isfinite(figure) ? figure : 0);
		}
	}
	end_array(json);
}

static void put_series(const struct html_track *track, struct json_out *json)
{
	const struct series *series = track->series;

	put_object(json, "series");
	put_string(json, "kind", series_kind_name(series->kind));
	put_bool(json, "momentary", track->momentary);
	put_string(json, "description", series->description);
	put_string(json, "quantity", series->quantity);
	put_string(json, "unit", series->unit);
	put_bool(json, "aggregate", series->aggregate);
	put_string(json, "title", series->hints.title);
	put_string(json, "rendering", series->hints.rendering);
	put_string(json, "composition", series->hints.composition);
	put_string(json, "display", series->hints.display);
	put_unsigned(json, "colour", series->hints.colour);
	end_object(json);
}

void html_tracks_write(const struct html_tracks *tracks, const struct timeline *main,
		       bool with_buckets, struct json_out *json)
{
	static const char *const kinds[] = { "frames", "engine", "thread", "counter", "losses" };

	put_signed(json, "from_ns", tracks->from_ns);
	put_signed(json, "to_ns", tracks->to_ns);
	put_signed(json, "bucket_ns", tracks->bucket_ns);
	put_unsigned(json, "counter_limit", tracks->counters_left_out ? HTML_MAX_COUNTERS : 0);
	put_array(json, "tracks");
	array_each(track, tracks->list) {
		put_object(json, NULL);
		put_string(json, "kind", kinds[track->kind]);
		put_string(json, "name", track->name);
		put_unsigned(json, "timeline",
			     track->timeline == main ? 0 : track->timeline->index);
		put_string(json, "method", track->method);
		put_unsigned(json, "capacity", track->engine ? MAX(track->engine->capacity, 1) : 1);
		put_bool(json, "estimated", track->estimated);
		put_real(json, "deadline_ns", track->deadline_ns);
		if (track->series)
			put_series(track, json);
		if (with_buckets)
			put_buckets(tracks, track, json);
		end_object(json);
	}
	end_array(json);
}
