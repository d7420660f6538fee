#include <math.h>

#include "analysis/traffic.h"
#include "output/html/tracks.h"
#include "output/report/findings.h"
#include "output/report/json.h"
#include "timeline/series_copy.h"
#include "timeline/timeline.h"

enum { MAX_COUNTERS = 1024, MAX_THREADS = 4096, CHOSEN_THREADS = MAX_THREADS / 2 };
/* Streams, engines and CPUs are few, and get the finer buckets. A bucket takes 32 bytes. */
enum { FINE_BUDGET = 40000, COARSE_BUDGET = 80000, MAX_BUCKETS = 2048, MIN_BUCKETS = 8 };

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
	ptrdiff_t room = MAX_COUNTERS;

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

static void choose_threads(struct html_tracks *tracks)
{
	const struct report *report = tracks->report;

	array_each(finding, report->findings)
		array_each(link, finding->chain)
			hmputs(tracks->chosen, (struct chosen_thread){ link->thread.tid });
	array_each(thread, report->threads)
		if (hmlen(tracks->chosen) < CHOSEN_THREADS)
			hmputs(tracks->chosen, (struct chosen_thread){ thread->identity.tid });
}

static size_t buckets_for(size_t budget, size_t track_count)
{
	return MAX(MIN(budget / track_count, MAX_BUCKETS), MIN_BUCKETS);
}

void html_tracks_init(struct html_tracks *tracks, const struct report *report)
{
	size_t few =
		arrlenu(report->engines) + arrlenu(report->frame_streams) + arrlenu(report->cpus);
	size_t many = 2 * arrlenu(report->threads) + MIN(arrlenu(report->spans), 256) +
		      (report->profiles ? 64 : 0) + MIN(arrlenu(report->counters), MAX_COUNTERS);

	*tracks = (struct html_tracks){
		.report = report,
		.from_ns = report->from_ns,
		.to_ns = report->from_ns + MAX(report->duration_ns, 1),
		.fine_buckets = buckets_for(FINE_BUDGET, 1 + few),
		.coarse_buckets = buckets_for(COARSE_BUDGET, 1 + many),
	};
	choose_counters(tracks);
	choose_threads(tracks);
}

void html_tracks_free(struct html_tracks *tracks)
{
	array_each(track, tracks->list) {
		free((*track)->reason);
		buckets_free(&(*track)->buckets);
	}
	arrfree(tracks->list);
	hmfree(tracks->index);
	shfree(tracks->charted);
	hmfree(tracks->chosen);
	arena_free(&tracks->arena);
}

static bool has_room(struct html_tracks *tracks, enum html_track_kind kind,
		     const struct event *event)
{
	struct buffer title = { 0 };
	bool chosen;

	if (kind <= HTML_LOSSES)
		return true;
	if (kind != HTML_COUNTER)
		return tracks->counts[kind] < (hmgeti(tracks->chosen, event->owner.tid) >= 0
						       ? MAX_THREADS
						       : MAX_THREADS - CHOSEN_THREADS);
	chosen = !event->sample.series->transient ||
		 shgeti(tracks->charted, series_title(&title, event->sample.series)) >= 0;
	buffer_free(&title);
	return chosen && tracks->counts[kind] < MAX_COUNTERS;
}

/* NAN if frames are not late by their latency. */
static double deadline_of(const struct report *report, const char *name)
{
	if (report->deadline_ns)
		return report->deadline_ns;
	/* The report comes from an earlier pass, which had subjects of its own. */
	array_each(stream, report->frame_streams)
		if (strcmp(stream->stream->name, name) == 0)
			return stream_is_pipeline(stream->stream) || stream->stream->judged
				       ? NAN
				       : stream->period_ns;
	return NAN;
}

static struct track_key key_of(enum html_track_kind kind, const struct event *event)
{
	struct track_key key = track_key_of(event);

	key.kind = kind;
	if (kind == HTML_CPU)
		key.subject = event->interval->cpu->subject.id;
	else if (kind == HTML_STATES)
		key.subject = event->interval->thread->serial;
	else if (kind == HTML_ELEMENT)
		key = (struct track_key){ event->owner.pid, key.timeline, kind,
					  (uintptr_t)event->span.element };
	return key;
}

static void describe(struct html_tracks *tracks, struct html_track *track,
		     const struct event *event)
{
	struct buffer label = { 0 };
	struct track shared = track_of(event, &label);

	track->name = arena_string(&tracks->arena, shared.name);
	track->method = shared.method;
	track->estimated = shared.estimated;
	buffer_free(&label);
	switch (track->kind) {
	case HTML_FRAMES:
		track->stream =
			event->kind == EVENT_STALL ? event->stall->stream : event->frame->stream;
		track->deadline_ns = deadline_of(tracks->report, track->name);
		break;
	case HTML_ENGINE:
		track->engine = event->task->engine;
		array_each(engine, tracks->report->engines)
			track->shows_fences |=
				engine->waits_on && strcmp(engine->engine->name, track->name) == 0;
		break;
	case HTML_CPU:
		track->name = arena_printf(&tracks->arena, "CPU %u", event->interval->cpu->number);
		break;
	case HTML_ELEMENT:
		track->name = event->span.element;
		break;
	case HTML_COUNTER:
		track->series = series_keep(event->sample.series, &tracks->arena);
		break;
	case HTML_SPANS:
	case HTML_SAMPLES:
		track->owner = event->owner;
		if (track_key_of(event).name)
			track->owner = (struct owner){ event->owner.pid, PID_UNKNOWN };
		break;
	default:
		break;
	}
}

struct html_track *html_track_of(struct html_tracks *tracks, enum html_track_kind kind,
				 const struct event *event)
{
	struct track_key key = key_of(kind, event);
	struct html_track *track = hmget(tracks->index, key);
	bool is_rest = !track && !has_room(tracks, kind, event);

	if (is_rest) {
		tracks->left_out[kind] = true;
		key = (struct track_key){ .timeline = key.timeline,
					  .kind = HTML_TRACK_KINDS + kind };
		track = hmget(tracks->index, key);
	}
	if (track || (is_rest && kind == HTML_COUNTER))
		return track;
	track = arena_alloc(&tracks->arena, sizeof(*track));
	*track = (struct html_track){ arrlenu(tracks->list), kind,     "The rest",
				      event->timeline,	     NO_OWNER, is_rest,
				      .deadline_ns = NAN };
	if (!is_rest)
		describe(tracks, track, event);
	track->buckets =
		buckets_new(tracks->from_ns, tracks->to_ns,
			    kind <= HTML_LOSSES ? tracks->fine_buckets
			    : arrlenu(tracks->list) * tracks->coarse_buckets < 2 * COARSE_BUDGET
				    ? tracks->coarse_buckets
				    : MIN_BUCKETS);
	hmput(tracks->index, key, track);
	arrput(tracks->list, track);
	tracks->counts[kind]++;
	return track;
}

static void put_series(const struct html_track *track, struct json_out *json)
{
	static const char *const ways[] = { NULL, "read", "written", "both" };
	const struct series *series = track->series;

	put_object(json, "series");
	put_string(json, "name", series->name);
	put_series_labels(json, series);
	put_string(json, "kind", series_kind_name(series->kind));
	put_string(json, "engine", series->engine);
	put_string(json, "description", series->description);
	put_string(json, "quantity", series->quantity);
	put_string(json, "unit", series->unit);
	put_string(json, "traffic", ways[traffic_ways(series)]);
	put_real(json, "peak", series->peak ?: NAN);
	put_bool(json, "aggregate", series->aggregate);
	put_bool(json, "held", series->held);
	put_bool(json, "momentary", track->momentary);
	put_bool(json, "from_glimpses", track->from_glimpses);
	put_string(json, "title", series->hints.title);
	put_string(json, "rendering", series->hints.rendering);
	put_string(json, "composition", series->hints.composition);
	put_string(json, "display", series->hints.display);
	put_unsigned(json, "colour", series->hints.colour);
	end_object(json);
}

static void put_stream(const struct html_track *track, struct json_out *json)
{
	put_object(json, "stream");
	put_string(json, "kind", track->stream->kind);
	put_real(json, "deadline_ns", track->deadline_ns);
	put_bool(json, "judged", track->stream->judged);
	put_bool(json, "gaps_in_doubt", track->stream->gaps_in_doubt);
	end_object(json);
}

static const char *const kind_names[HTML_TRACK_KINDS] = {
	"frames", "engine", "cpu", "losses", "element", "states", "spans", "samples", "counter",
};

static void put_track(const struct html_track *track, const struct timeline *main,
		      struct json_out *json)
{
	put_string(json, "kind", kind_names[track->kind]);
	put_string(json, "name", track->name);
	put_unsigned(json, "timeline", track->timeline == main ? 0 : track->timeline->index);
	put_time(json, "end_ns", track->timeline->end_ns);
	put_id(json, "pid", track->owner.pid);
	put_id(json, "tid", track->owner.tid);
	put_string(json, "thread", track->owner.name);
	put_bool(json, "is_rest", track->is_rest);
	put_string(json, "method", track->method);
	put_unsigned(json, "capacity", track->engine ? MAX(track->engine->capacity, 1) : 1);
	put_bool(json, "estimated", track->estimated);
	if (track->stream)
		put_stream(track, json);
	if (track->series)
		put_series(track, json);
}

void html_tracks_write(const struct html_tracks *tracks, const struct timeline *main,
		       bool with_buckets, struct json_out *json)
{
	put_signed(json, "from_ns", tracks->from_ns);
	put_signed(json, "to_ns", tracks->to_ns);
	put_array(json, "left_out");
	for (size_t kind = 0; kind < HTML_TRACK_KINDS; kind++)
		if (tracks->left_out[kind])
			put_string(json, NULL, kind_names[kind]);
	end_array(json);
	put_array(json, "tracks");
	array_each(track, tracks->list) {
		put_object(json, NULL);
		put_track(*track, main, json);
		if (with_buckets)
			buckets_write(&(*track)->buckets, json);
		end_object(json);
	}
	end_array(json);
}
