#include "output/perfetto/packets.h"
#include "output/encode/protobuf.h"

/* Field numbers and values, by message, from Perfetto's schema. */
enum { TRACE_PACKET = 1 };
enum {
	PACKET_CLOCK_SNAPSHOT = 6,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_DEFAULTS = 59,
	PACKET_TRACK_DESCRIPTOR = 60,
};
enum { SEQUENCE_ID = 1, SEQUENCE_STATE_CLEARED = 1 };
enum { DEFAULTS_CLOCK_ID = 58, DEFAULTS_SAMPLES = 12, SAMPLES_EVENT = 1, EVENT_NAME = 10 };
enum { SNAPSHOT_CLOCKS = 1, SNAPSHOT_PRIMARY = 2, SNAPSHOT_CLOCK_ID = 1, SNAPSHOT_READING = 2 };
enum { BUILTIN_MONOTONIC = 3, BUILTIN_BOOTTIME = 6 };
enum { TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PARENT = 5, TRACK_COUNTER = 8, TRACK_HELP = 14 };
enum { COUNTER_UNIT_NAME = 6 };
enum {
	TRACK_EVENT_ANNOTATIONS = 4,
	TRACK_EVENT_TYPE = 9,
	TRACK_EVENT_TRACK = 11,
	TRACK_EVENT_CATEGORIES = 22,
	TRACK_EVENT_NAME = 23,
	TRACK_EVENT_DOUBLE_VALUE = 44,
	TRACK_EVENT_FLOWS = 47,
	TRACK_EVENT_TERMINATING_FLOWS = 48,
};
enum track_event_type { TYPE_BEGIN = 1, TYPE_END, TYPE_INSTANT, TYPE_COUNTER };
enum { ANNOTATION_INT = 4, ANNOTATION_STRING = 6, ANNOTATION_NAME = 10 };

struct open_packet {
	size_t packet;
	size_t payload;
};

static size_t open_envelope(struct buffer *out)
{
	size_t packet = protobuf_open(out, TRACE_PACKET);

	protobuf_varint(out, PACKET_SEQUENCE_ID, SEQUENCE_ID);
	return packet;
}

static void close_packet(struct buffer *out, struct open_packet open)
{
	protobuf_close(out, open.payload);
	protobuf_close(out, open.packet);
}

static void put_reading(struct buffer *out, unsigned clock_id, int64_t reading_ns)
{
	size_t clock = protobuf_open(out, SNAPSHOT_CLOCKS);

	protobuf_varint(out, SNAPSHOT_CLOCK_ID, clock_id);
	protobuf_varint(out, SNAPSHOT_READING, reading_ns);
	protobuf_close(out, clock);
}

static void end_with_snapshot(struct perfetto_file *file, struct open_packet open, int64_t time_ns)
{
	open.payload = protobuf_open(file->out, PACKET_CLOCK_SNAPSHOT);
	put_reading(file->out, file->clock_id, file->start_ns + time_ns);
	/* Perfetto takes the times of kernel events for its default clock's. */
	if (file->clock_id != BUILTIN_BOOTTIME)
		put_reading(file->out, BUILTIN_BOOTTIME, file->start_ns + time_ns);
	protobuf_varint(file->out, SNAPSHOT_PRIMARY, file->clock_id);
	close_packet(file->out, open);
}

void perfetto_put_clock(struct perfetto_file *file, const char *clock, int64_t start_ns,
			int64_t from_ns)
{
	struct buffer *out = file->out;
	struct open_packet open = { open_envelope(out) };
	size_t defaults;

	/* A clock that Perfetto does not know passes as its default one. */
	file->clock_id = same_string(clock, CLOCK_NAME_MONO) ? BUILTIN_MONOTONIC : BUILTIN_BOOTTIME;
	file->start_ns = start_ns;
	protobuf_varint(out, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
	defaults = protobuf_open(out, PACKET_DEFAULTS);
	protobuf_varint(out, DEFAULTS_CLOCK_ID, file->clock_id);
	protobuf_close(out, defaults);
	end_with_snapshot(file, open, from_ns);
}

void perfetto_put_end(struct perfetto_file *file, int64_t time_ns)
{
	end_with_snapshot(file, (struct open_packet){ open_envelope(file->out) }, time_ns);
}

/* Defaults replace the earlier ones, so the clock comes again. */
void perfetto_put_sampled_event(struct perfetto_file *file, const char *name)
{
	struct buffer *out = file->out;
	struct open_packet open = { open_envelope(out) }, samples;

	open.payload = protobuf_open(out, PACKET_DEFAULTS);
	protobuf_varint(out, DEFAULTS_CLOCK_ID, file->clock_id);
	samples.packet = protobuf_open(out, DEFAULTS_SAMPLES);
	samples.payload = protobuf_open(out, SAMPLES_EVENT);
	protobuf_string(out, EVENT_NAME, name);
	close_packet(out, samples);
	close_packet(out, open);
}

uint64_t perfetto_put_track(struct perfetto_file *file, struct perfetto_track track)
{
	struct buffer *out = file->out;
	struct open_packet open = { open_envelope(out) };

	open.payload = protobuf_open(out, PACKET_TRACK_DESCRIPTOR);
	protobuf_varint(out, TRACK_UUID, ++file->last_uuid);
	protobuf_string(out, TRACK_NAME, track.name);
	protobuf_string(out, TRACK_HELP, track.description);
	if (track.parent)
		protobuf_varint(out, TRACK_PARENT, track.parent);
	if (track.counter) {
		size_t counter = protobuf_open(out, TRACK_COUNTER);

		protobuf_string(out, COUNTER_UNIT_NAME, track.unit);
		protobuf_close(out, counter);
	}
	close_packet(out, open);
	return file->last_uuid;
}

static struct open_packet open_event(struct perfetto_file *file, enum track_event_type type,
				     uint64_t track, int64_t time_ns)
{
	struct buffer *out = file->out;
	struct open_packet open = { open_envelope(out) };

	protobuf_varint(out, PACKET_TIMESTAMP, MAX(file->start_ns + time_ns, 0));
	open.payload = protobuf_open(out, PACKET_TRACK_EVENT);
	protobuf_varint(out, TRACK_EVENT_TYPE, type);
	protobuf_varint(out, TRACK_EVENT_TRACK, track);
	return open;
}

static void put_annotation(struct buffer *out, const struct field *field)
{
	size_t annotation = protobuf_open(out, TRACK_EVENT_ANNOTATIONS);

	protobuf_text(out, ANNOTATION_NAME, field->name);
	if (field->type == FIELD_TEXT)
		protobuf_text(out, ANNOTATION_STRING, field->bytes);
	else if (field->type == FIELD_SIGNED)
		protobuf_varint(out, ANNOTATION_INT, field->signed_number);
	else
		protobuf_varint(out, ANNOTATION_INT, MIN(field->number, (uint64_t)INT64_MAX));
	protobuf_close(out, annotation);
}

void perfetto_put_slice(struct perfetto_file *file, const struct perfetto_slice *slice)
{
	bool instant = slice->end_ns == TIME_UNKNOWN;
	struct buffer *out = file->out;
	struct open_packet open = open_event(file, instant ? TYPE_INSTANT : TYPE_BEGIN,
					     slice->track, slice->begin_ns);

	protobuf_string(out, TRACK_EVENT_CATEGORIES, slice->category);
	protobuf_string(out, TRACK_EVENT_NAME, slice->name);
	array_each(argument, slice->arguments)
		put_annotation(out, argument);
	for (size_t i = 0; i < slice->outgoing_count; i++)
		protobuf_fixed64(out, TRACK_EVENT_FLOWS, slice->outgoing[i]);
	for (size_t i = 0; i < slice->incoming_count; i++)
		protobuf_fixed64(out, TRACK_EVENT_TERMINATING_FLOWS, slice->incoming[i]);
	close_packet(out, open);
	if (!instant)
		close_packet(out, open_event(file, TYPE_END, slice->track, slice->end_ns));
}

void perfetto_put_value(struct perfetto_file *file, uint64_t track, int64_t time_ns, double value)
{
	struct open_packet open = open_event(file, TYPE_COUNTER, track, time_ns);

	protobuf_double(file->out, TRACK_EVENT_DOUBLE_VALUE, value);
	close_packet(file->out, open);
}

void perfetto_put_timed_packet(struct perfetto_file *file, int64_t time_ns, unsigned field,
			       struct text payload)
{
	struct open_packet open = { open_envelope(file->out) };

	if (time_ns != TIME_UNKNOWN)
		protobuf_varint(file->out, PACKET_TIMESTAMP, MAX(file->start_ns + time_ns, 0));
	open.payload = protobuf_open(file->out, field);
	buffer_put_text(file->out, payload);
	close_packet(file->out, open);
}

void perfetto_put_packet(struct perfetto_file *file, unsigned field, struct text payload)
{
	perfetto_put_timed_packet(file, TIME_UNKNOWN, field, payload);
}
