/*
 * Snapshots that tie the board's other clocks to CLOCK_MONOTONIC. A packet is a run of entries: a
 * clock's name, a NUL, and the u64 ns that it read at the packet's time.
 */
#include <time.h>

#include "source/source.h"

#define ENCODING "clocks/1"

static const struct stream snapshots = { "clocks", ENCODING, "snapshots", CLOCK_NAME_MONO };

static int64_t read_system_clock(clockid_t id)
{
	struct timespec now;

	clock_gettime(id, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static int64_t read_boot(void)
{
	return read_system_clock(CLOCK_BOOTTIME);
}

static int64_t read_realtime(void)
{
	return read_system_clock(CLOCK_REALTIME);
}

/* Many 32-bit cores have no generic timer, and fault on the attempt to read it. */
static int64_t read_counter(void)
{
#ifdef __aarch64__
	uint64_t ticks, rate;

	__asm__ volatile("isb; mrs %0, cntvct_el0; mrs %1, cntfrq_el0" : "=r"(ticks), "=r"(rate));
	if ((uint32_t)rate)
		return ticks_to_ns(ticks, (uint32_t)rate);
#endif
	return TIME_UNKNOWN;
}

static const struct board_clock {
	const char *name;
	int64_t (*read)(void);
} clocks[] = {
	{ CLOCK_NAME_BOOT, read_boot },
	{ CLOCK_NAME_REAL, read_realtime },
	{ CLOCK_NAME_COUNTER, read_counter },
};

struct clocks_collector {
	struct collector collector;
	struct buffer packet;
};

/* Of a few tries, the quickest is the one that was not preempted. */
static int64_t reading_at(const struct board_clock *clock, int64_t time_ns)
{
	int64_t best_ns = TIME_UNKNOWN, best_width_ns = INT64_MAX;

	for (int tries = 0; tries < 3 && best_width_ns > NS_PER_US; tries++) {
		int64_t before_ns = monotonic_now(), reading_ns = clock->read();
		int64_t width_ns = monotonic_now() - before_ns;

		if (reading_ns != TIME_UNKNOWN && width_ns < best_width_ns) {
			best_ns = reading_ns - (before_ns + width_ns / 2 - time_ns);
			best_width_ns = width_ns;
		}
	}
	return best_ns;
}

static void take_snapshot(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct buffer *packet =
		&container_of(collector, struct clocks_collector, collector)->packet;

	packet->size = 0;
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		int64_t reading_ns = reading_at(&clocks[i], now_ns);

		if (reading_ns >= 0) {
			buffer_put(packet, clocks[i].name, strlen(clocks[i].name) + 1);
			buffer_put_u64(packet, reading_ns);
		}
	}
	packet_put(sink, packet_data(&snapshots, now_ns, buffer_text(packet)));
}

static int start(struct collector *collector, int64_t now_ns, struct packet_sink *sink,
		 struct error *error)
{
	take_snapshot(collector, now_ns, sink);
	collector->deadline_ns += collector->period_ns;
	return 0;
}

static void close_collector(struct collector *collector)
{
	struct clocks_collector *self = container_of(collector, struct clocks_collector, collector);

	buffer_free(&self->packet);
	free(self);
}

static int collect(const struct context *context, struct selection *selection,
		   struct collector **collector, struct error *error)
{
	struct clocks_collector *self = xcalloc(1, sizeof(*self));

	self->collector = (struct collector){
		.period_ns = NS_PER_S,
		.fd = -1,
		.start = start,
		.poll = take_snapshot,
		.stop = take_snapshot,
		.close = close_collector,
	};
	*collector = &self->collector;
	return 0;
}

struct clocks_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	struct clock *linked[ARRAY_SIZE(clocks)];
};

static void decode_snapshot(struct decoder *decoder, int64_t time_ns, struct text data)
{
	struct clocks_decoder *self = container_of(decoder, struct clocks_decoder, decoder);

	for (struct cursor cursor = { data }; cursor.rest.size;) {
		struct text name = cursor_string(&cursor);
		uint64_t reading_ns = cursor_u64(&cursor);

		if (cursor.overrun) {
			outlet_loss(self->outlet, time_ns, 1, "a clock snapshot is damaged");
			return;
		}
		for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
			if (text_is(name, clocks[i].name))
				clock_link(self->linked[i], reading_ns, time_ns);
	}
}

static void close_decoder(struct decoder *decoder)
{
	free(decoder);
}

static struct decoder *decode(const struct context *context, const struct stream *stream,
			      const struct outlet *outlet, struct error *error)
{
	struct clocks_decoder *self;

	if (strcmp(stream->encoding, ENCODING) != 0)
		return source_unknown_encoding(stream, error);
	self = xcalloc(1, sizeof(*self));
	self->decoder = (struct decoder){ .decode = decode_snapshot, .close = close_decoder };
	self->outlet = outlet;
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		self->linked[i] = outlet_clock(outlet, clocks[i].name);
	return &self->decoder;
}

const struct source clocks_source = {
	.name = "clocks",
	.summary = "snapshots that tie the board's clocks together",
	.validation = "against the running kernel's clocks",
	.collect = collect,
	.decode = decode,
};
