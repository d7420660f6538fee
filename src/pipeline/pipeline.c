#include <sys/resource.h>

#include "pipeline/alignment.h"
#include "pipeline/pipeline.h"
#include "pipeline/sources.h"
#include "track/trackers.h"

/* Up to this many, the limits of each stream bound the memory well enough. */
enum { FEW_STREAMS = 16 };

/* A stream on its way through. */
struct channel {
	size_t input;
	struct outlet outlet;
	struct trackers *trackers;
	struct clock *clock;
	struct decoder *decoder; /* made for the first data, when the timeline has started */
	int64_t time_ns;	 /* of its latest packet */
};

struct timebase {
	const char *name;
	struct timeline *timeline;
	struct trackers *trackers;
};

/* An input of its own, found inside a capture. */
struct part {
	const struct origin *origin;
	size_t capture;
	size_t input;
};

struct pipeline {
	struct consumer fan_out;
	const struct context *context;
	struct filter filter;
	bool filtered;
	struct annotator *annotator;
	struct consumer **consumers;
	struct pipeline_input *inputs;
	struct part *parts;
	struct {
		const struct stream *key;
		struct channel *value;
	} * channels;
	struct timebase *timebases;
	struct registry registry;
	uint64_t layouts_size;
	uint64_t memory; /* that was taken once the streams were more than few */
	uint64_t loss_count;
};

static void fan_out(struct consumer *self, const struct event *event)
{
	struct pipeline *pipeline = container_of(self, struct pipeline, fan_out);

	if (event->kind & pipeline->annotator->needs)
		pipeline->annotator->observe(pipeline->annotator, event);
	else if (event->kind & pipeline->annotator->kinds)
		event = pipeline->annotator->annotate(pipeline->annotator, event);
	if (pipeline->filtered && !filter_accepts(&pipeline->filter, event))
		return;
	pipeline->loss_count += event->kind == EVENT_LOSS;
	array_each(consumer, pipeline->consumers)
		if ((*consumer)->kinds & event->kind)
			(*consumer)->consume(*consumer, event);
}

struct pipeline *pipeline_new(const struct context *context, struct filter filter,
			      struct annotator *annotator)
{
	struct pipeline *pipeline = xcalloc(1, sizeof(*pipeline));

	pipeline->fan_out = (struct consumer){ EVENT_LOSS, fan_out };
	pipeline->context = context;
	pipeline->filter = filter;
	pipeline->filtered = !filter_is_none(&filter);
	pipeline->annotator = annotator;
	return pipeline;
}

void pipeline_retire(struct pipeline *pipeline)
{
	if (pipeline->annotator)
		pipeline->annotator->close(pipeline->annotator);
	pipeline->annotator = NULL;
}

void pipeline_free(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	for (ptrdiff_t i = 0; i < hmlen(pipeline->channels); i++) {
		struct channel *channel = pipeline->channels[i].value;

		if (channel->decoder)
			channel->decoder->close(channel->decoder);
		free(channel);
	}
	array_each(timebase, pipeline->timebases) {
		trackers_free(timebase->trackers);
		timeline_free(timebase->timeline);
	}
	pipeline_retire(pipeline);
	hmfree(pipeline->channels);
	arrfree(pipeline->timebases);
	arrfree(pipeline->inputs);
	arrfree(pipeline->parts);
	arrfree(pipeline->consumers);
	registry_free(&pipeline->registry);
	free(pipeline);
}

void pipeline_subscribe(struct pipeline *pipeline, struct consumer *consumer)
{
	pipeline->fan_out.kinds |= consumer->kinds;
	if (consumer->kinds & pipeline->annotator->kinds && !consumer->needs_no_causes)
		pipeline->fan_out.kinds |= pipeline->annotator->needs;
	arrput(pipeline->consumers, consumer);
}

static const char *intern(struct pipeline *pipeline, const char *name)
{
	return registry_intern(&pipeline->registry, text_of(name));
}

void pipeline_add_input(struct pipeline *pipeline, const char *name, const char *source)
{
	struct pipeline_input input = { intern(pipeline, name), intern(pipeline, source) };

	arrput(pipeline->inputs, input);
}

static size_t input_for(struct pipeline *pipeline, size_t capture, const struct origin *origin)
{
	struct part added = { origin, capture, arrlenu(pipeline->inputs) };
	char *name;

	array_each(part, pipeline->parts)
		if (part->origin == origin)
			return part->input;
	name = xasprintf("%s (%s)", pipeline->inputs[capture].name, origin->name);
	pipeline_add_input(pipeline, name, origin->source);
	free(name);
	arrput(pipeline->parts, added);
	return added.input;
}

static bool has_parts(const struct pipeline *pipeline, size_t input)
{
	array_each(part, pipeline->parts)
		if (part->capture == input)
			return true;
	return false;
}

/* Valid until the next call. */
static const struct timebase *timebase_for(struct pipeline *pipeline, size_t input,
					   const struct stream *stream)
{
	char *name = xasprintf("%zu %s %s", timebase_is_shared(stream) ? 0 : input + 1,
			       stream_timeline_clock(stream), empty_if_null(stream->timebase));
	struct timebase added = { intern(pipeline, name) };

	free(name);
	array_each(timebase, pipeline->timebases)
		if (timebase->name == added.name ||
		    (stream_is_companion(stream) && timebase->timeline->start_ns != TIME_UNKNOWN &&
		     clock_counts_from_boot(timebase->timeline->clock)))
			return timebase;
	if (arrlen(pipeline->timebases) == PIPELINE_MAX_TIMELINES)
		return NULL;
	added.timeline = timeline_new(&pipeline->registry, arrlen(pipeline->timebases),
				      stream_timeline_clock(stream));
	added.trackers = trackers_new(added.timeline);
	arrput(pipeline->timebases, added);
	return &arrlast(pipeline->timebases);
}

static struct channel *channel_for(struct pipeline *pipeline, size_t input,
				   const struct stream *stream, struct error *error)
{
	struct channel *channel = hmget(pipeline->channels, stream);
	const char *name = pipeline->inputs[input].name;
	const struct timebase *timebase;

	if (channel)
		return channel;
	timebase = timebase_for(pipeline, input, stream);
	if (!timebase || hmlen(pipeline->channels) == PIPELINE_MAX_STREAMS) {
		error_set(error, "%s: past the limit of %d streams or %d unaligned clocks", name,
			  PIPELINE_MAX_STREAMS, PIPELINE_MAX_TIMELINES);
		return NULL;
	}
	channel = xcalloc(1, sizeof(*channel));
	channel->input = input;
	channel->outlet = (struct outlet){
		timebase->timeline, intern(pipeline, stream->source),	name,
		&pipeline->fan_out, stream->host_clock ? input + 1 : 0, stream->offset_ns
	};
	channel->trackers = timebase->trackers;
	channel->clock = outlet_clock(
		&channel->outlet, stream->host_clock ? stream->clock : timebase->timeline->clock);
	hmput(pipeline->channels, stream, channel);
	return channel;
}

static int open_decoder(struct pipeline *pipeline, struct channel *channel,
			const struct stream *stream, struct error *error)
{
	const struct source *source = source_named(stream->source);

	/* Streams of a file may share a layout, but each decoder parses it anew. */
	pipeline->layouts_size += stream->layout.size;
	if (pipeline->layouts_size > PIPELINE_MAX_LAYOUTS_SIZE)
		error_format(error, "the streams' layouts are past the limit of %zu MiB in all",
			     PIPELINE_MAX_LAYOUTS_SIZE / MIB);
	else if (source && source->decode)
		channel->decoder =
			source->decode(pipeline->context, stream, &channel->outlet, error);
	else
		source_unknown_encoding(stream, error);
	return channel->decoder ? 0 : error_place(error, "%s", channel->outlet.input);
}

static void flush_channel(struct channel *channel, int64_t time_ns)
{
	if (channel->decoder && channel->decoder->flush)
		channel->decoder->flush(channel->decoder, time_ns);
}

/* The edges of --time end a period too, so that no estimate straddles them. */
static void flush_at_edges(const struct filter *filter, struct channel *channel, int64_t time_ns)
{
	if (channel->time_ns <= filter->from_ns && time_ns > filter->from_ns)
		flush_channel(channel, filter->from_ns);
	if (channel->time_ns <= filter->to_ns && time_ns > filter->to_ns)
		flush_channel(channel, filter->to_ns);
}

static void advance_channel(const struct pipeline *pipeline, struct channel *channel,
			    int64_t time_ns)
{
	if (channel->decoder && (channel->decoder->needs_edges || !pipeline->context->slices))
		flush_at_edges(&pipeline->filter, channel, time_ns);
	channel->time_ns = MAX(channel->time_ns, time_ns);
	trackers_advance(channel->trackers, time_ns);
	outlet_reach(&channel->outlet, time_ns);
}

static void interrupt_channel(struct channel *channel)
{
	if (channel->decoder && channel->decoder->interrupt)
		channel->decoder->interrupt(channel->decoder);
}

static void push_remark(const struct outlet *outlet, const struct packet *packet, int64_t time_ns)
{
	if (packet->kind == PACKET_LOSS)
		outlet_loss(outlet, time_ns, packet->lost, "%.*s", TEXT_ARGS(packet->data));
	else if (packet->data.size)
		outlet_note(outlet, "%.*s", TEXT_ARGS(packet->data));
}

static void interrupt_input(struct pipeline *pipeline, size_t input)
{
	for (ptrdiff_t i = 0; i < hmlen(pipeline->channels); i++)
		if (pipeline->channels[i].value->input == input)
			interrupt_channel(pipeline->channels[i].value);
}

static void push_for_whole_input(struct pipeline *pipeline, size_t input,
				 const struct packet *packet)
{
	struct timeline none = { .registry = &pipeline->registry };
	struct outlet outlet = { &none, pipeline->inputs[input].source,
				 pipeline->inputs[input].name, &pipeline->fan_out };

	push_remark(&outlet, packet, TIME_UNKNOWN);
	if (packet->kind != PACKET_LOSS)
		return;
	interrupt_input(pipeline, input);
	array_each(part, pipeline->parts)
		if (part->capture == input)
			interrupt_input(pipeline, part->input);
}

/* The first packet starts the timeline, and a guest's first ties its own clock to that. */
static void link_channel(struct channel *channel, const struct packet *packet)
{
	struct timeline *timeline = channel->outlet.timeline;
	int64_t time_ns = packet_timeline_time(packet);

	if (timeline->start_ns == TIME_UNKNOWN)
		timeline_start(timeline, time_clamp(MAX(time_ns, 0)));
	if (!channel->clock->linked)
		clock_link(channel->clock, packet->time_ns,
			   time_offset(time_ns - timeline->start_ns));
}

static int push(struct pipeline *pipeline, size_t input, const struct packet *packet,
		struct error *error)
{
	int64_t time_ns = TIME_UNKNOWN;
	struct channel *channel;

	if (packet->origin)
		input = input_for(pipeline, input, packet->origin);
	if (!packet->stream) {
		push_for_whole_input(pipeline, input, packet);
		return 0;
	}
	channel = channel_for(pipeline, input, packet->stream, error);
	if (!channel)
		return -1;
	if (packet->time_ns != TIME_UNKNOWN || packet->kind == PACKET_DATA) {
		if (!channel->clock->linked)
			link_channel(channel, packet);
		time_ns = clock_time(channel->clock, packet->time_ns);
		advance_channel(pipeline, channel, time_ns);
	}
	if (packet->kind != PACKET_DATA) {
		push_remark(&channel->outlet, packet, time_ns);
		if (packet->kind == PACKET_LOSS)
			interrupt_channel(channel);
		return 0;
	}
	if (!channel->decoder && open_decoder(pipeline, channel, packet->stream, error) < 0)
		return -1;
	channel->decoder->decode(channel->decoder, time_ns, packet->data);
	return 0;
}

static uint64_t peak_memory(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	return (uint64_t)usage.ru_maxrss * KIB;
}

/*
 * Decoders and trackers have their limits each, which many streams would multiply. So what they
 * take is measured, and only around their work: the process may be a user of the library.
 */
int pipeline_push(struct pipeline *pipeline, size_t input, const struct packet *packet,
		  struct error *error)
{
	uint64_t before;

	if (hmlen(pipeline->channels) <= FEW_STREAMS)
		return push(pipeline, input, packet, error);
	before = peak_memory();
	if (push(pipeline, input, packet, error) < 0)
		return -1;
	pipeline->memory += MAX(peak_memory(), before) - before;
	if (pipeline->memory <= PIPELINE_MAX_MEMORY)
		return 0;
	return error_set(
		error, "%s: the %td streams so far are past the limit of %zu MiB of memory",
		pipeline->inputs[input].name, hmlen(pipeline->channels), PIPELINE_MAX_MEMORY / MIB);
}

void pipeline_flush(struct pipeline *pipeline)
{
	for (ptrdiff_t i = 0; i < hmlen(pipeline->channels); i++) {
		struct channel *channel = pipeline->channels[i].value;
		int64_t end_ns = channel->outlet.timeline->end_ns;

		if (channel->time_ns <= pipeline->filter.to_ns)
			end_ns = MIN(end_ns, pipeline->filter.to_ns);
		flush_channel(channel, end_ns);
	}
	array_each(timebase, pipeline->timebases)
		trackers_flush(timebase->trackers);
}

void pipeline_finish(struct pipeline *pipeline)
{
	for (ptrdiff_t i = 0; i < hmlen(pipeline->channels); i++) {
		struct decoder *decoder = pipeline->channels[i].value->decoder;

		if (decoder && decoder->finish)
			decoder->finish(decoder);
	}
	array_each(timebase, pipeline->timebases)
		trackers_finish(timebase->trackers);
	pipeline_flush(pipeline);
}

static bool is_listed(const struct pipeline_input *from, const struct pipeline_input *to,
		      const struct pipeline_input *share)
{
	for (; from < to; from++)
		if (from->source == share->source && from->timeline == share->timeline)
			return true;
	return false;
}

struct pipeline_input *pipeline_inputs(const struct pipeline *pipeline)
{
	struct pipeline_input *shares = NULL;

	for (size_t input = 0; input < arrlenu(pipeline->inputs); input++) {
		size_t first = arrlenu(shares);

		for (ptrdiff_t i = 0; i < hmlen(pipeline->channels); i++) {
			const struct channel *channel = pipeline->channels[i].value;
			struct pipeline_input share = { channel->outlet.input,
							channel->outlet.source,
							channel->outlet.timeline };

			if (channel->input == input &&
			    !(shares && is_listed(shares + first, shares + arrlen(shares), &share)))
				arrput(shares, share);
		}
		if (arrlenu(shares) == first && !has_parts(pipeline, input))
			arrput(shares, pipeline->inputs[input]);
	}
	return shares;
}

const struct timeline *pipeline_timeline(const struct pipeline *pipeline)
{
	array_each(timebase, pipeline->timebases)
		if (timebase->timeline->start_ns != TIME_UNKNOWN)
			return timebase->timeline;
	return NULL;
}

struct catalog *pipeline_catalog(const struct pipeline *pipeline)
{
	return pipeline->context->catalog;
}

const struct filter *pipeline_filter(const struct pipeline *pipeline)
{
	return &pipeline->filter;
}

uint64_t pipeline_loss_count(const struct pipeline *pipeline)
{
	return pipeline->loss_count;
}
