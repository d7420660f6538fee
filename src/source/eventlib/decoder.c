/* Decodes messages by their provider's schema. */
#include "dialect/dialect.h"
#include "dialect/event_provider.h"
#include "source/eventlib/eventlib.h"
#include "source/eventlib/tasks.h"

struct message_decoder {
	struct decoder decoder;
	const struct stream *stream;
	const struct outlet *outlet;
	const struct clock *clock;
	struct provider *provider; /* NULL if the layout is not known */
	struct tasks *tasks;	   /* NULL if only records are wanted */
	struct field *fields;
};

static double load_real(const char *at, size_t size)
{
	union {
		uint32_t bits;
		float value;
	} single = { load_u32(at) };
	union {
		uint64_t bits;
		double value;
	} wide = { load_unsigned(at, size) };

	return size == sizeof(float) ? single.value : wide.value;
}

static struct field read_field(const struct provider_field *described, const char *payload)
{
	struct field field = { text_of(described->name) };
	const char *at = payload + described->offset;

	if (described->is_real) {
		field.type = FIELD_REAL;
		field.real = load_real(at, described->size);
	} else if (described->is_signed) {
		field.type = FIELD_SIGNED;
		field.signed_number = load_signed(at, described->size);
	} else {
		field.type = described->is_hex ? FIELD_HEX : FIELD_UNSIGNED;
		field.number = load_unsigned(at, described->size);
	}
	return field;
}

static struct owner owner_in(const struct field *fields)
{
	struct owner owner = NO_OWNER;

	array_each(field, fields) {
		if (text_is(field->name, "pid"))
			owner.pid = (uint32_t)field->number;
		else if (text_is(field->name, "tid"))
			owner.tid = (uint32_t)field->number;
	}
	return owner;
}

/* `described` is NULL for a message that stays raw. */
static void emit_record(struct message_decoder *decoder, const struct provider_event *described,
			const struct message *message, int64_t time_ns)
{
	struct event event = { EVENT_RECORD, time_ns };

	arrsetlen(decoder->fields, described ? described->field_count : 2);
	for (size_t i = 0; described && i < described->field_count; i++)
		decoder->fields[i] = read_field(&described->fields[i], message->payload.data);
	if (!described) {
		decoder->fields[0] =
			(struct field){ text_of("type"), FIELD_UNSIGNED, .number = message->type };
		decoder->fields[1] =
			(struct field){ text_of("raw"), FIELD_BYTES, .bytes = message->payload };
	}
	event.owner = owner_in(decoder->fields);
	event.record = (struct record){ described ? described->name : NULL, message->ticks, -1,
					decoder->fields, arrlenu(decoder->fields) };
	outlet_emit(decoder->outlet, &event);
}

static void decode_message(struct message_decoder *decoder, const struct message *message)
{
	int64_t time_ns =
		clock_time(decoder->clock, ticks_to_ns(message->ticks, decoder->stream->tick_rate));
	const struct provider_event *described = NULL;

	if (decoder->provider && message->type < decoder->provider->event_count)
		described = &decoder->provider->events[message->type];
	/* A longer payload is fine: early drivers wrote the size of a union of all events. */
	if (described && message->payload.size < described->size) {
		outlet_loss(decoder->outlet, time_ns, 1,
			    "%s records are shorter than the schema says; is it this device's?",
			    described->name);
		described = NULL;
	}
	if (outlet_wants(decoder->outlet, EVENT_RECORD))
		emit_record(decoder, described, message, time_ns);
	if (described && decoder->tasks)
		tasks_add(decoder->tasks, message->type, message->payload.data, time_ns);
	outlet_reach(decoder->outlet, time_ns);
}

static void decode(struct decoder *base, int64_t time_ns, struct text data)
{
	struct message_decoder *decoder = container_of(base, struct message_decoder, decoder);
	struct cursor cursor = { data };

	while (cursor.rest.size) {
		struct message message = { cursor_u64(&cursor) };

		message.type = cursor_u32(&cursor);
		message.payload = cursor_sized(&cursor);
		if (cursor.overrun)
			outlet_loss(decoder->outlet, time_ns, 0, "a packet of messages is damaged");
		else
			decode_message(decoder, &message);
	}
}

static void close_decoder(struct decoder *base)
{
	struct message_decoder *decoder = container_of(base, struct message_decoder, decoder);

	tasks_free(decoder->tasks);
	provider_free(decoder->provider);
	arrfree(decoder->fields);
	free(decoder);
}

static int use_layout(struct message_decoder *decoder, const struct context *context,
		      struct error *error)
{
	bool interpreted = outlet_wants(decoder->outlet, EVENT_TASK | EVENT_SAMPLE);

	if (!decoder->stream->layout.size && interpreted)
		return error_set(error,
				 "its record sizes contradict the built-in R32 layout; give the "
				 "device's own, /sys/kernel/eventlib/*/schema, with --describe");
	if (!decoder->stream->layout.size)
		return 0;
	decoder->provider = provider_parse(decoder->stream->layout, "its schema", error);
	if (!decoder->provider || dialect_load_builtin(context->catalog, "tegra", error) < 0)
		return -1;
	if (interpreted)
		decoder->tasks = tasks_new(context, decoder->provider, decoder->outlet);
	return 0;
}

struct decoder *message_decoder_new(const struct context *context, const struct stream *stream,
				    const struct outlet *outlet, struct error *error)
{
	struct message_decoder *decoder;

	if (strcmp(stream->encoding, EVENTLIB_MESSAGES) != 0 || !stream->tick_rate)
		return source_unknown_encoding(stream, error);
	decoder = xcalloc(1, sizeof(*decoder));
	decoder->decoder = (struct decoder){ .decode = decode, .close = close_decoder };
	decoder->stream = stream;
	decoder->outlet = outlet;
	decoder->clock = outlet_clock(outlet, CLOCK_NAME_COUNTER);
	if (use_layout(decoder, context, error) == 0)
		return &decoder->decoder;
	close_decoder(&decoder->decoder);
	return NULL;
}
