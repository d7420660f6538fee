/*
 * Turns the tracer's messages into spans, and into steps for the tracker of pipelines. Any program
 * can write such a ring, so nothing in it is an error.
 */
#include <stdio.h>

#include "socscope/tracer_messages.h"
#include "source/gstreamer/gstreamer.h"
#include "source/rings/heading.h"
#include "source/rings/messages.h"
#include "timeline/sorter.h"

/* A made-up time would stretch the timeline. */
#define EARLIEST_NS (-NS_PER_S)

struct tracer_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	const struct clock *clock;
	size_t sorter_stream;
};

/* A message, with its payload taken apart. */
struct notice {
	enum tracer_message type;
	int64_t time_ns;
	struct owner owner;
	struct text name;
	union {
		struct tracer_span span;
		struct tracer_level level;
		struct tracer_flow flow;
	};
};

static size_t size_of_fields(enum tracer_message type)
{
	return type <= TRACER_LOOP    ? sizeof(struct tracer_span)
	       : type == TRACER_LEVEL ? sizeof(struct tracer_level)
				      : sizeof(struct tracer_flow);
}

static bool parse(const struct tracer_decoder *decoder, const struct message *message,
		  struct notice *notice)
{
	struct text payload = message->payload;
	size_t size = size_of_fields(message->type);

	if (message->type >= TRACER_MESSAGE_TYPES || payload.size < size + sizeof(uint32_t))
		return false;
	payload.size -= sizeof(uint32_t);
	notice->type = message->type;
	notice->time_ns = clock_time(decoder->clock, message->ticks);
	notice->owner.tid = load_u32(text_end(payload));
	notice->name = text_head(text_after(payload, size), TRACER_MAX_NAME);
	memcpy(&notice->flow, payload.data, size);
	return true;
}

/* For a time that lies before the message. */
static int64_t time_of(const struct tracer_decoder *decoder, const struct notice *notice,
		       uint64_t reading_ns)
{
	int64_t time_ns = clock_time(decoder->clock, reading_ns);

	return time_ns > notice->time_ns ? TIME_UNKNOWN : time_ns;
}

static void emit_record(const struct tracer_decoder *decoder, const struct notice *notice,
			uint64_t ticks)
{
	static const char *const names[] = { "call", "loop", "level", "pass", "drop", "stop" };
	struct event event = { EVENT_RECORD, notice->time_ns, .owner = notice->owner };
	struct field fields[4] = { field_text("element", notice->name) };
	size_t count = 1;

	if (notice->type <= TRACER_LOOP) {
		fields[count++] =
			field_unsigned("duration_ns", notice->span.end_ns - notice->span.begin_ns);
		fields[count++] = field_unsigned("nested_ns", notice->span.nested_ns);
	} else if (notice->type == TRACER_LEVEL) {
		fields[count++] = field_unsigned("buffers", notice->level.buffers);
	} else {
		fields[count++] = field_unsigned("buffers", notice->flow.count);
		fields[count++] = field_unsigned("passed", notice->flow.passed);
		fields[count++] = field_unsigned("dropped", notice->flow.dropped);
	}
	event.record = (struct record){ names[notice->type], ticks, -1, fields, count };
	outlet_emit(decoder->outlet, &event);
}

static bool emit_span(const struct tracer_decoder *decoder, const struct notice *notice)
{
	int64_t begin_ns = time_of(decoder, notice, notice->span.begin_ns);
	struct event event = { EVENT_SPAN, time_of(decoder, notice, notice->span.end_ns),
			       .owner = notice->owner };
	int64_t length_ns = time_between(begin_ns, event.time_ns);
	char name[TRACER_MAX_NAME + sizeof(" (loop)")];

	if (length_ns == TIME_UNKNOWN || notice->span.nested_ns > (uint64_t)length_ns)
		return false;
	if (!outlet_wants(decoder->outlet, EVENT_SPAN))
		return true;
	event.span = (struct span){ .begin_ns = begin_ns,
				    .nested_ns = notice->span.nested_ns,
				    .element = outlet_intern(decoder->outlet, notice->name) };
	event.span.name = event.span.element;
	if (notice->type == TRACER_LOOP) {
		snprintf(name, sizeof(name), "%s (loop)", event.span.element);
		event.span.name = outlet_intern(decoder->outlet, text_of(name));
	}
	outlet_emit(decoder->outlet, &event);
	return true;
}

static int64_t length_of(uint64_t ns)
{
	return ns > TIME_LIMIT ? TIME_UNKNOWN : (int64_t)ns;
}

static struct element_step step_of(const struct tracer_decoder *decoder,
				   const struct notice *notice)
{
	const struct tracer_flow *flow = &notice->flow;

	if (notice->type == TRACER_LEVEL)
		return (struct element_step){ ELEMENT_HOLDS, .element = notice->level.element,
					      .count = notice->level.buffers };
	return (struct element_step){
		.kind = notice->type == TRACER_PASS   ? ELEMENT_PASSES
			: notice->type == TRACER_DROP ? ELEMENT_DROPS
						      : ELEMENT_STOPS,
		.restarted = flow->flags & TRACER_RESTARTED,
		.untold = flow->flags & TRACER_UNTOLD,
		.element = flow->element,
		.count = flow->count,
		.passed = flow->passed,
		.dropped = flow->dropped,
		.pushed_ns = MAX(time_of(decoder, notice, flow->pushed_ns), EARLIEST_NS),
		.origin_ns = time_of(decoder, notice, flow->origin_ns),
		.stamp_ns = length_of(flow->stamp_ns),
		.duration_ns = length_of(flow->duration_ns),
	};
}

static void push_step(const struct tracer_decoder *decoder, const struct notice *notice)
{
	struct system_event *event;
	const char *name;

	if (!outlet_wants(decoder->outlet, EVENT_FRAME | EVENT_SAMPLE))
		return;
	name = outlet_intern(decoder->outlet, notice->name);
	event = sorter_push(decoder->outlet->timeline->sorter, notice->time_ns);
	event->kind = SYSTEM_ELEMENT;
	event->context = IRQ_CONTEXT_NONE;
	event->cpu = EVERY_CPU;
	event->current = notice->owner;
	event->outlet = decoder->outlet;
	event->element = step_of(decoder, notice);
	event->element.name = name;
}

static bool decode_message(const struct tracer_decoder *decoder, const struct message *message,
			   struct owner owner, int64_t read_ns)
{
	struct notice notice = { .owner = owner };

	if (!parse(decoder, message, &notice) || notice.time_ns > read_ns ||
	    notice.time_ns < EARLIEST_NS)
		return false;
	if (outlet_wants(decoder->outlet, EVENT_RECORD))
		emit_record(decoder, &notice, message->ticks);
	if (notice.type <= TRACER_LOOP)
		return emit_span(decoder, &notice);
	push_step(decoder, &notice);
	return true;
}

static void decode(struct decoder *base, int64_t time_ns, struct text data)
{
	struct tracer_decoder *decoder = container_of(base, struct tracer_decoder, decoder);
	const struct outlet *outlet = decoder->outlet;
	struct cursor cursor = { data };
	struct heading heading;
	struct message message;
	struct owner owner;
	bool whole;

	if (data.size == sizeof(uint64_t)) {
		sorter_advance(outlet->timeline->sorter, decoder->sorter_stream,
			       MIN(time_ns, clock_time(decoder->clock, load_u64(data.data))));
		return;
	}
	whole = heading_take(&cursor, &heading);
	owner = (struct owner){ heading.process.pid, PID_UNKNOWN,
				outlet_intern(outlet, heading.program),
				heading.process.started_ns };
	while (whole && message_take(&cursor, &message))
		if (!decode_message(decoder, &message, owner, time_ns))
			outlet_loss(outlet, time_ns, 1, "%s: damaged messages of the tracer",
				    owner.name);
	if (!whole || cursor.overrun)
		outlet_loss(outlet, time_ns, 0, "a packet of messages is damaged");
}

static void close_decoder(struct decoder *base)
{
	free(container_of(base, struct tracer_decoder, decoder));
}

struct decoder *tracer_decoder_new(const struct outlet *outlet)
{
	struct tracer_decoder *decoder = xcalloc(1, sizeof(*decoder));

	*decoder = (struct tracer_decoder){ { .decode = decode, .close = close_decoder },
					    outlet,
					    outlet_clock(outlet, CLOCK_NAME_MONO),
					    sorter_add_stream(outlet->timeline->sorter) };
	return &decoder->decoder;
}
