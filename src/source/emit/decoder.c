/*
 * Turns applications' messages into tasks, spans and instants. One application must not be able to
 * spoil a recording, so nothing that it can write is an error.
 */
#include "dialect/event_provider.h"
#include "source/emit/emit.h"
#include "source/rings/tasks.h"

enum { MAX_OPEN_SPANS = 64 };

/* The top bit keeps applications' fences apart from every driver's. */
#define APPLICATION_SPACE 0x80000000U
#define EARLIEST_NS (-NS_PER_S)

enum usage { FOR_TASKS, INSTANT, SPAN_BEGIN, SPAN_END };

struct event_type {
	enum usage usage;
	const char *name; /* interned, and without _begin or _end */
};

/* A ring has one thread at a time. */
struct ring_state {
	struct writing_process process;
	struct author author; /* its space is 0 while the state is unused */
	uint64_t next_sequence;
	struct span *open; /* innermost last */
};

struct application_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	const struct clock *clock;
	struct records records;
	struct tasks *tasks; /* NULL if only records are wanted */
	struct event_type *types;
	struct ring_state *rings;
};

static void emit_span(const struct application_decoder *decoder, const struct ring_state *ring,
		      enum event_kind kind, struct span span, int64_t end_ns)
{
	struct event event = { kind, end_ns, .owner = ring->author.owner, .span = span };

	outlet_emit(decoder->outlet, &event);
}

static void abandon_oldest(const struct application_decoder *decoder, struct ring_state *ring)
{
	struct span span = ring->open[0];

	span.truncated = true;
	emit_span(decoder, ring, EVENT_SPAN, span, span.begin_ns);
	arrdel(ring->open, 0);
}

static void abandon_spans(const struct application_decoder *decoder, struct ring_state *ring)
{
	while (arrlen(ring->open))
		abandon_oldest(decoder, ring);
}

static void end_span(const struct application_decoder *decoder, struct ring_state *ring,
		     const char *name, int64_t time_ns)
{
	struct span span = { name, time_ns, .truncated = true };

	for (size_t i = arrlenu(ring->open); i--;) {
		if (ring->open[i].name == name) {
			span = ring->open[i];
			span.truncated = span.begin_ns > time_ns;
			arrdel(ring->open, i);
			break;
		}
	}
	emit_span(decoder, ring, EVENT_SPAN, span, MAX(span.begin_ns, time_ns));
}

static void interpret(struct application_decoder *decoder, struct ring_state *ring,
		      const struct message *message, int64_t time_ns)
{
	const struct event_type *type = &decoder->types[message->type];
	struct span span = { type->name, time_ns };

	switch (type->usage) {
	case FOR_TASKS:
		tasks_add(decoder->tasks, message, time_ns, &ring->author);
		break;
	case INSTANT:
		emit_span(decoder, ring, EVENT_INSTANT, span, time_ns);
		break;
	case SPAN_BEGIN:
		if (arrlen(ring->open) == MAX_OPEN_SPANS)
			abandon_oldest(decoder, ring);
		arrput(ring->open, span);
		break;
	case SPAN_END:
		end_span(decoder, ring, type->name, time_ns);
		break;
	}
}

static void decode_message(struct application_decoder *decoder, struct ring_state *ring,
			   struct message *message, int64_t read_ns)
{
	int64_t time_ns = clock_time(decoder->clock, message->ticks);
	uint32_t tid;

	/* A made-up time would stretch the timeline, and so distort every source's rates. */
	if (message->payload.size < sizeof(tid) || time_ns > read_ns || time_ns < EARLIEST_NS) {
		outlet_loss(decoder->outlet, read_ns, 1,
			    "%s: events with an impossible time, or no thread, were left out",
			    ring->author.owner.name);
		abandon_spans(decoder, ring);
		return;
	}
	message->payload.size -= sizeof(tid);
	tid = load_u32(message->payload.data + message->payload.size);
	if (tid != ring->author.owner.tid) {
		abandon_spans(decoder, ring);
		ring->author.owner.tid = tid;
	}
	if (records_add(&decoder->records, message, time_ns, &ring->author.owner) && decoder->tasks)
		interpret(decoder, ring, message, time_ns);
}

static bool is_of(const struct ring_state *ring, const struct writing_process *process)
{
	return ring->author.space && ring->process.uid == process->uid &&
	       ring->process.pid == process->pid && ring->process.started_ns == process->started_ns;
}

static uint32_t space_of(const struct application_decoder *decoder,
			 const struct writing_process *process)
{
	array_each(ring, decoder->rings)
		if (is_of(ring, process))
			return ring->author.space;
	return APPLICATION_SPACE | outlet_new_id(decoder->outlet);
}

/* NULL if the heading is damaged. */
static struct ring_state *take_heading(struct application_decoder *decoder, struct cursor *cursor)
{
	struct heading heading;
	const struct writing_process *process = &heading.process;
	struct ring_state *ring;

	if (!heading_take(cursor, &heading))
		return NULL;
	ring = array_slot(decoder->rings, heading.ring);
	if (!is_of(ring, process) || heading.sequence != ring->next_sequence)
		abandon_spans(decoder, ring);
	if (!is_of(ring, process)) {
		struct owner owner = { process->pid, PID_UNKNOWN,
				       outlet_intern(decoder->outlet, heading.program),
				       process->started_ns };

		ring->author = (struct author){ owner, space_of(decoder, process) };
		ring->process = *process;
	}
	ring->next_sequence = heading.sequence;
	return ring;
}

static void decode(struct decoder *base, int64_t time_ns, struct text data)
{
	struct application_decoder *decoder =
		container_of(base, struct application_decoder, decoder);
	struct cursor cursor = { data };
	struct ring_state *ring = take_heading(decoder, &cursor);
	struct message message;

	while (ring && message_take(&cursor, &message)) {
		ring->next_sequence++;
		decode_message(decoder, ring, &message, time_ns);
	}
	if (!ring || cursor.overrun)
		outlet_loss(decoder->outlet, time_ns, 0, "a packet of messages is damaged");
}

static void finish(struct decoder *base)
{
	struct application_decoder *decoder =
		container_of(base, struct application_decoder, decoder);

	array_each(ring, decoder->rings)
		abandon_spans(decoder, ring);
}

static void close_decoder(struct decoder *base)
{
	struct application_decoder *decoder =
		container_of(base, struct application_decoder, decoder);

	array_each(ring, decoder->rings)
		arrfree(ring->open);
	arrfree(decoder->rings);
	arrfree(decoder->types);
	tasks_free(decoder->tasks);
	records_free(&decoder->records);
	free(decoder);
}

static struct event_type type_of(const struct application_decoder *decoder, uint32_t type)
{
	struct text name = text_of(decoder->records.provider->events[type].name);
	enum usage usage = INSTANT;

	if (tasks_use(decoder->tasks, type))
		return (struct event_type){ FOR_TASKS };
	if (text_ends(name, "_begin")) {
		usage = SPAN_BEGIN;
		name.size -= strlen("_begin");
	} else if (text_ends(name, "_end")) {
		usage = SPAN_END;
		name.size -= strlen("_end");
	}
	return (struct event_type){ usage, outlet_intern(decoder->outlet, name) };
}

struct decoder *application_decoder_new(const struct context *context, const struct stream *stream,
					const struct outlet *outlet, struct error *error)
{
	struct application_decoder *decoder;
	struct provider *provider;

	if (strcmp(stream->encoding, EMIT_MESSAGES) != 0)
		return source_unknown_encoding(stream, error);
	provider = provider_parse(stream->layout, "an application's schema", error);
	decoder = xcalloc(1, sizeof(*decoder));
	decoder->decoder =
		(struct decoder){ .decode = decode, .finish = finish, .close = close_decoder };
	decoder->outlet = outlet;
	decoder->clock = outlet_clock(outlet, CLOCK_NAME_MONO);
	decoder->records = (struct records){ outlet, provider };
	if (!provider) {
		outlet_loss(outlet, TIME_UNKNOWN, 0, "%s; its events stay undecoded", error->text);
	} else if (outlet_wants(outlet, EVENT_TASK | EVENT_SPAN | EVENT_INSTANT)) {
		decoder->tasks = tasks_new(context, &decoder->records, TASKS_OF_APPLICATIONS);
		for (uint32_t type = 0; type < provider->event_count; type++)
			arrput(decoder->types, type_of(decoder, type));
	}
	return &decoder->decoder;
}
