/* Decodes the messages of a Tegra provider. */
#include "base/units.h"
#include "dialect/dialect.h"
#include "dialect/event_provider.h"
#include "source/eventlib/eventlib.h"
#include "source/rings/tasks.h"
#include "source/tegra.h"

struct message_decoder {
	struct decoder decoder;
	const struct stream *stream;
	const struct clock *clock; /* NULL until a live stream has had a message */
	uint64_t tick_rate;
	/* Where a tick is a whole number of ns, no record needs a division. */
	uint64_t ns_per_tick;
	uint64_t max_ticks;
	struct records records;
	uint64_t unnamed;    /* records of types that the schema lacks */
	struct tasks *tasks; /* NULL if only records are wanted */
};

static uint64_t ns_of(const struct message_decoder *decoder, uint64_t ticks)
{
	if (decoder->ns_per_tick && ticks < decoder->max_ticks)
		return ticks * decoder->ns_per_tick;
	return ticks_to_ns(ticks, decoder->tick_rate);
}

/* The newest message of a live packet was written a moment before the packet. */
static void choose_clock(struct message_decoder *decoder, int64_t time_ns, struct cursor cursor)
{
	struct message message;
	uint64_t newest = 0;

	while (message_take(&cursor, &message))
		newest = MAX(newest, message.ticks);
	if (newest)
		decoder->clock = tegra_clock(decoder->records.outlet, decoder->stream->name, true,
					     ns_of(decoder, newest), time_ns);
}

static void decode(struct decoder *base, int64_t time_ns, struct text data)
{
	struct message_decoder *decoder = container_of(base, struct message_decoder, decoder);
	struct cursor cursor = { data };
	struct message message;

	if (!decoder->clock)
		choose_clock(decoder, time_ns, cursor);
	while (message_take(&cursor, &message)) {
		int64_t at_ns = decoder->clock
					? clock_time(decoder->clock, ns_of(decoder, message.ticks))
					: time_ns;

		decoder->unnamed +=
			decoder->tasks && message.type >= decoder->records.provider->event_count;
		if (records_add(&decoder->records, &message, at_ns, NULL) && decoder->tasks)
			tasks_add(decoder->tasks, &message, at_ns, NULL);
	}
	if (cursor.overrun)
		outlet_loss(decoder->records.outlet, time_ns, 0, "a packet of messages is damaged");
}

static void finish(struct decoder *base)
{
	struct message_decoder *decoder = container_of(base, struct message_decoder, decoder);

	if (decoder->unnamed)
		outlet_note(decoder->records.outlet,
			    "the schema lacks the type of %s record%s, which only dump shows; is "
			    "it this device's?",
			    format_count(decoder->unnamed).text, plural(decoder->unnamed));
}

static void close_decoder(struct decoder *base)
{
	struct message_decoder *decoder = container_of(base, struct message_decoder, decoder);

	tasks_free(decoder->tasks);
	records_free(&decoder->records);
	free(decoder);
}

static int use_layout(struct message_decoder *decoder, const struct context *context,
		      struct error *error)
{
	bool interpreted = outlet_wants(decoder->records.outlet, EVENT_TASK | EVENT_SAMPLE);

	if (!decoder->stream->layout.size && interpreted)
		return error_set(error,
				 "its record sizes contradict the built-in R32 layout; give the "
				 "device's own, /sys/kernel/eventlib/*/schema, with --describe");
	if (!decoder->stream->layout.size)
		return 0;
	decoder->records.provider = provider_parse(decoder->stream->layout, "its schema", error);
	if (!decoder->records.provider ||
	    dialect_load_builtin(context->catalog, "tegra", error) < 0)
		return -1;
	if (interpreted)
		decoder->tasks = tasks_new(context, &decoder->records, TASKS_OF_TEGRA);
	return 0;
}

static void use_rate(struct message_decoder *decoder, const struct context *context)
{
	uint64_t stored = decoder->stream->tick_rate;

	decoder->tick_rate = stored ? stored : tegra_tick_rate(context);
	if (!stored && !context->clock_rate)
		outlet_note(decoder->records.outlet, TEGRA_RATE_NOTE);
	if (NS_PER_S % decoder->tick_rate == 0) {
		decoder->ns_per_tick = NS_PER_S / decoder->tick_rate;
		decoder->max_ticks = TIME_LIMIT / decoder->ns_per_tick;
	}
}

struct decoder *message_decoder_new(const struct context *context, const struct stream *stream,
				    const struct outlet *outlet, struct error *error)
{
	struct message_decoder *decoder;

	if (strcmp(stream->encoding, EVENTLIB_MESSAGES) != 0)
		return source_unknown_encoding(stream, error);
	decoder = xcalloc(1, sizeof(*decoder));
	decoder->decoder =
		(struct decoder){ .decode = decode, .finish = finish, .close = close_decoder };
	decoder->stream = stream;
	decoder->records.outlet = outlet;
	if (strcmp(stream->clock, CLOCK_NAME_COUNTER) == 0)
		decoder->clock = outlet_clock(outlet, CLOCK_NAME_COUNTER);
	use_rate(decoder, context);
	if (use_layout(decoder, context, error) == 0)
		return &decoder->decoder;
	close_decoder(&decoder->decoder);
	return NULL;
}
