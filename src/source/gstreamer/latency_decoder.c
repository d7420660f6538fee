/* An element's latency becomes a span, and that from a source to a sink a counter. */
#include <stdio.h>

#include "source/gstreamer/gstreamer.h"
#include "source/gstreamer/latency_record.h"

struct latency_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	struct buffer name;
};

/* GStreamer puts a backslash before a sign, and writes any other odd byte as one and three digits.
 */
static const char *name_of(struct latency_decoder *decoder, struct text escaped)
{
	struct text part;

	decoder->name.size = 0;
	while (text_take_until(&escaped, '\\', &part)) {
		const char *at = escaped.data;
		bool octal =
			escaped.size >= 3 && is_digit(at[0]) && is_digit(at[1]) && is_digit(at[2]);

		buffer_put_text(&decoder->name, part);
		if (octal)
			buffer_putc(&decoder->name,
				    (at[0] - '0') << 6 | (at[1] - '0') << 3 | (at[2] - '0'));
		else
			buffer_put_text(&decoder->name, text_head(escaped, 1));
		escaped = text_after(escaped, octal ? 3 : 1);
	}
	return outlet_intern(decoder->outlet, buffer_text(&decoder->name));
}

static void emit_latency(struct latency_decoder *decoder, const struct latency_record *record,
			 int64_t time_ns)
{
	double ns = record->latency_ns;
	const char *from = name_of(decoder, record->element), *to = name_of(decoder, record->sink);
	char way[256];
	struct series template = {
		.name = "pipeline.latency",
		.labels = { { "from", from }, { "to", to } },
		.engine = way,
		.kind = SERIES_DISTRIBUTION,
		.unit = "ns",
		.method = "GStreamer's latency tracer",
		.description = "The time that a buffer took from a source to a sink",
	};

	snprintf(way, sizeof(way), "%s > %s", from, to);
	outlet_sample(decoder->outlet, time_ns,
		      (struct sample){ outlet_series(decoder->outlet, template), TIME_UNKNOWN, ns,
				       .count = 1, .minimum = ns, .maximum = ns });
}

static void emit_record(struct latency_decoder *decoder, const struct latency_record *record,
			struct event event)
{
	struct field fields[] = {
		field_unsigned("time", record->latency_ns),
		field_text(record->of_element ? "element" : "from",
			   text_of(name_of(decoder, record->element))),
		field_text("to", text_of(name_of(decoder, record->sink))),
	};

	event.kind = EVENT_RECORD;
	event.record = (struct record){ record->of_element ? "element-latency" : "latency",
					event.time_ns, -1, fields, record->of_element ? 2 : 3 };
	outlet_emit(decoder->outlet, &event);
}

static void decode(struct decoder *base, int64_t time_ns, struct text data)
{
	struct latency_decoder *decoder = container_of(base, struct latency_decoder, decoder);
	struct event event = { EVENT_SPAN, time_ns };
	struct latency_record record;
	uint64_t pid;

	if (!data.size)
		return;
	if (!text_take_u64(&data, 10, &pid) || pid > INT32_MAX ||
	    !latency_record_parse(text_trim(data), &record)) {
		outlet_loss(decoder->outlet, time_ns, 1, "lines that are cut or damaged");
		return;
	}
	/* The log names a thread only by its address. */
	event.owner = (struct owner){ pid, pid };
	if (record.end_ns != TIME_UNKNOWN)
		event.time_ns = MIN(record.end_ns, time_ns);
	if (outlet_wants(decoder->outlet, EVENT_RECORD))
		emit_record(decoder, &record, event);
	if (!record.of_element) {
		emit_latency(decoder, &record, time_ns);
		return;
	}
	event.span = (struct span){ name_of(decoder, record.element),
				    event.time_ns - record.latency_ns };
	outlet_emit(decoder->outlet, &event);
}

static void close_decoder(struct decoder *base)
{
	struct latency_decoder *decoder = container_of(base, struct latency_decoder, decoder);

	buffer_free(&decoder->name);
	free(decoder);
}

struct decoder *latency_decoder_new(const struct outlet *outlet)
{
	struct latency_decoder *decoder = xcalloc(1, sizeof(*decoder));

	*decoder = (struct latency_decoder){ { .decode = decode, .close = close_decoder }, outlet };
	return &decoder->decoder;
}
