#include "pipeline/feed.h"
#include "catalog/catalog.h"
#include "pipeline/sources.h"
#include "source/selection.h"

struct feed_stream {
	const struct stream *original; /* NULL for the feed's own remarks */
	struct stream linked;	       /* with the boot's timebase */
	uint64_t dropped;	       /* records, or packets, not yet reported as lost */
};

static struct feed_stream *stream_for(struct feed *feed, const struct stream *original)
{
	/*
	 * Losses go to a separate stream with no decoder, because a loss on a collector's stream
	 * would interrupt its decoder.
	 */
	const struct stream remarks = { feed->source->name, "remarks/1", "remarks",
					CLOCK_NAME_MONO };
	struct feed_stream *added;

	array_each(stream, feed->streams)
		if ((*stream)->original == original)
			return *stream;
	added = xcalloc(1, sizeof(*added));
	*added = (struct feed_stream){ original, original ? *original : remarks };
	added->linked.timebase = feed->timebase;
	arrput(feed->streams, added);
	return added;
}

static bool enqueue(struct feed *feed, struct feed_stream *stream, struct packet packet)
{
	size_t queued;

	packet.stream = &stream->linked;
	queued = queue_put(feed->queue, &(struct queue_item){ QUEUE_PACKET, packet });
	feed->queued = queued ? queued : SIZE_MAX;
	return queued;
}

/* Returns whether the stream's losses are all reported. */
static bool report_dropped(struct feed *feed, struct feed_stream *stream)
{
	static const char reason[] = "data was lost because the output did not keep up; "
				     "use a faster reader or disk, or a larger --buffer";

	if (stream->dropped &&
	    enqueue(feed, stream, packet_loss(NULL, TIME_UNKNOWN, stream->dropped, reason)))
		stream->dropped = 0;
	return !stream->dropped;
}

static void put(struct packet_sink *sink, const struct packet *packet)
{
	struct feed *feed = container_of(sink, struct feed, sink);
	struct feed_stream *stream = stream_for(feed, packet->stream);

	if (!report_dropped(feed, stream) || !enqueue(feed, stream, *packet))
		stream->dropped =
			add_saturating(stream->dropped, MAX(packet->records + packet->lost, 1));
}

static void leave_out(struct feed *feed, const struct error *cause)
{
	feed->failure = xasprintf("not measured: %s", cause->text);
}

static size_t count_claimed(const struct selection *selection)
{
	size_t count = selection->stacks.claimed + selection->markers.claimed;

	array_each(term, selection->terms)
		count += term->claimed;
	return count;
}

static void survey_all(const struct context *context)
{
	const struct source *source;
	struct error ignored; /* a source that cannot be surveyed has no names to offer */

	for (size_t i = 0; (source = source_at(i)); i++)
		if (source->survey)
			source->survey(context, &ignored);
}

/* A name may lack its group, as sched_switch lacks "sched:". */
static const char *nearest_name(const struct catalog *catalog, const char *term)
{
	struct item **items = catalog_items(catalog);

	array_each(item, items) {
		const char *separator = strpbrk((*item)->name, ":.");

		if (separator && strcasecmp(separator + 1, term) == 0)
			return (*item)->name;
	}
	return catalog_nearest(catalog, term);
}

static int refuse_term(const struct context *context, const char *term, const struct feed *feeds,
		       struct error *error)
{
	const char *nearest;
	struct item **items;

	survey_all(context);
	items = catalog_items(context->catalog);
	array_each(item, items)
		if (item_matches(*item, term) && (*item)->reason)
			return error_set(error, "cannot measure %s: %s", (*item)->name,
					 (*item)->reason);
	nearest = nearest_name(context->catalog, term);
	if (nearest && strcasecmp(nearest, term) != 0)
		return error_set(error, "nothing here is called '%s'; did you mean '%s'?", term,
				 nearest);
	/* The name may belong to a source that failed to open. */
	array_each(feed, feeds)
		if (feed->failure)
			return error_set(error, "nothing here matches '%s', but %s was %s", term,
					 feed->source->name, feed->failure);
	return error_set(error, "nothing here matches '%s'; 'socscope list' shows what there is",
			 term);
}

int feeds_open(const struct context *context, struct selection *selection, struct feed **feeds,
	       struct error *error)
{
	const struct source *source;

	for (size_t i = 0; (source = source_at(i)); i++) {
		struct feed feed = { .sink.put = put, .source = source };
		size_t claimed = count_claimed(selection);
		int result = 0;

		if (source->collect)
			result = source->collect(context, selection, &feed.collector, error);
		feed.named = count_claimed(selection) > claimed;
		if (result < 0 && feed.named)
			return -1;
		if (result < 0) {
			feed.collector = NULL;
			leave_out(&feed, error);
		}
		if (feed.collector || feed.failure)
			arrput(*feeds, feed);
	}
	array_each(term, selection->terms)
		if (!term->claimed)
			return refuse_term(context, term->text, *feeds, error);
	/* Every requested name was found, so the failures of other sources need no report. */
	array_each(feed, *feeds) {
		if (!selection_is_default(selection)) {
			free(feed->failure);
			feed->failure = NULL;
		}
	}
	return 0;
}

void feeds_close(struct feed *feeds)
{
	while (arrlen(feeds)) {
		struct feed feed = arrpop(feeds);

		if (feed.collector)
			feed.collector->close(feed.collector);
		array_each(stream, feed.streams)
			free(*stream);
		arrfree(feed.streams);
		free(feed.failure);
	}
	arrfree(feeds);
}

int feed_start(struct feed *feed, struct queue *queue, const char *timebase, int64_t start_ns,
	       struct error *error)
{
	struct collector *collector = feed->collector;

	feed->queue = queue;
	feed->timebase = timebase;
	if (collector) {
		collector->deadline_ns = start_ns;
		feed->running = !collector->start || collector->start(collector, monotonic_now(),
								      &feed->sink, error) == 0;
		if (!feed->running && feed->named)
			return -1;
		if (!feed->running)
			leave_out(feed, error);
	}
	if (feed->failure)
		packet_put(&feed->sink, packet_note(NULL, feed->failure));
	return 0;
}

void feed_poll(struct feed *feed)
{
	struct collector *collector = feed->collector;
	int64_t now_ns = monotonic_now(), missed;

	collector->poll(collector, now_ns, &feed->sink);
	if (!collector->period_ns || now_ns < collector->deadline_ns)
		return;
	missed = (now_ns - collector->deadline_ns) / collector->period_ns;
	collector->deadline_ns += (missed + 1) * collector->period_ns;
	if (missed)
		packet_put(&feed->sink,
			   packet_loss(NULL, now_ns, missed,
				       "sampling deadlines were missed, so some samples span "
				       "more than one period"));
}

void feed_stop(struct feed *feed)
{
	if (feed->running && feed->collector->stop)
		feed->collector->stop(feed->collector, monotonic_now(), &feed->sink);
	feed->running = false;
	array_each(stream, feed->streams)
		report_dropped(feed, *stream);
}
