#include <stdio.h>

#include "base/unpacker.h"
#include "source/perfetto/counters.h"
#include "source/perfetto/frame_timeline.h"
#include "source/perfetto/ftrace.h"
#include "source/perfetto/gpu.h"
#include "source/perfetto/own_export.h"
#include "source/perfetto/packets.h"
#include "source/perfetto/samples.h"
#include "source/perfetto/sequences.h"
#include "source/perfetto/track_events.h"
#include "source/perfetto/tracks.h"

/* The fields of TracePacket. */
enum {
	FTRACE_EVENTS = 1,
	PROCESS_TREE = 2,
	CLOCK_SNAPSHOT = 6,
	SYS_STATS = 7,
	TIME = 8,
	SEQUENCE_ID = 10,
	TRACK_EVENT = 11,
	INTERNED_DATA = 12,
	SEQUENCE_FLAGS = 13,
	TRACE_STATS = 35,
	BATTERY = 38,
	POWER_RAILS = 40,
	STATE_CLEARED = 41,
	AFTER_DROP = 42,
	PROCESS_DESCRIPTOR = 43,
	THREAD_DESCRIPTOR = 44,
	SYSTEM_INFO = 45,
	ZLIB_PACKETS = 50,
	GPU_COUNTERS = 52,
	GPU_STAGE = 53,
	CLOCK_ID = 58,
	DEFAULTS = 59,
	TRACK_DESCRIPTOR = 60,
	PERF_SAMPLE = 66,
	FRAME_TIMELINE = 76,
	MACHINE_ID = 98,
	ZSTD_PACKETS = 133,
};
enum { FLAG_STATE_CLEARED = 1, FLAG_NEEDS_STATE = 2 };
enum { MAX_PLAUSIBLE_FIELDS = 32, MAX_PACKING_RATIO = 200 };

struct envelope {
	struct wire_field time, payload;
	struct text interned, defaults, snapshot, descriptor;
	uint32_t clock, sequence, flags, machine;
	bool after_drop;
};

/* What each payload is, for tallies. Those that only describe the trace have an empty name. */
static const char *const payload_names[] = {
	[FTRACE_EVENTS] = "",
	[PROCESS_TREE] = "lists of processes",
	[5] = "Chrome's metadata",
	[CLOCK_SNAPSHOT] = "",
	[SYS_STATS] = "system statistics",
	[9] = "statistics of processes",
	[TRACK_EVENT] = "track events",
	[33] = "",
	[34] = "",
	[TRACE_STATS] = "",
	[36] = "",
	[37] = "heap profiles",
	[BATTERY] = "battery readings",
	[39] = "Android's log",
	[POWER_RAILS] = "readings of power rails",
	[PROCESS_DESCRIPTOR] = "",
	[THREAD_DESCRIPTOR] = "",
	[SYSTEM_INFO] = "",
	[46] = "triggers",
	[47] = "",
	[ZLIB_PACKETS] = "",
	[51] = "",
	[GPU_COUNTERS] = "GPU counter readings",
	[GPU_STAGE] = "GPU render stages",
	[54] = "Chrome's stack samples",
	[56] = "Java heap dumps",
	[57] = "graphics frame events",
	[TRACK_DESCRIPTOR] = "",
	[PERF_SAMPLE] = "stack samples",
	[67] = "",
	[69] = "",
	[70] = "",
	[72] = "",
	[FRAME_TIMELINE] = "frame timeline events",
	[77] = "energy estimates",
	[80] = "Android's camera frames",
	[84] = "statsd atoms",
	[89] = "",
	[91] = "residency of power states",
	[93] = "SurfaceFlinger's layers",
	[117] = "thread states of another kernel",
	[124] = "",
	[ZSTD_PACKETS] = "",
};

static const char *payload_name(uint32_t number)
{
	return number < ARRAY_SIZE(payload_names) ? payload_names[number] : NULL;
}

void perfetto_reader_open(struct perfetto_reader *reader, struct translation *translation)
{
	*reader = (struct perfetto_reader){ translation,
					    trace_clocks_new(),
					    sequences_new(),
					    described_tracks_new(),
					    kernel_events_new(),
					    frame_timeline_new(),
					    .unpacking_credit = 4 * MAX_PACKET_SIZE };
}

void perfetto_reader_close(struct perfetto_reader *reader)
{
	trace_clocks_free(reader->clocks);
	sequences_free(reader->sequences);
	described_tracks_free(reader->tracks);
	kernel_events_free(reader->kernel_events);
	frame_timeline_free(reader->frame_timeline);
	own_export_free(reader->own_export);
	buffer_free(&reader->unpacked);
	hmfree(reader->rails);
	hmfree(reader->gpu_counters);
}

bool packet_is_plausible(struct text packet)
{
	struct cursor fields = { packet };
	size_t count = 0;
	bool known = false;

	for (struct wire_field field; count++ < MAX_PLAUSIBLE_FIELDS && wire_next(&fields, &field);)
		known |= field.type == WIRE_SIZED ? payload_name(field.number) != NULL
						  : field.number == SEQUENCE_ID;
	return known && !fields.overrun && !fields.rest.size;
}

static bool open_envelope(struct text packet, struct envelope *envelope)
{
	struct cursor fields = { packet };

	*envelope = (struct envelope){ 0 };
	for (struct wire_field field; wire_next(&fields, &field);) {
		if (field.number == TIME)
			envelope->time = field;
		else if (field.number == SEQUENCE_ID)
			envelope->sequence = field.value;
		else if (field.number == SEQUENCE_FLAGS)
			envelope->flags |= field.value;
		else if (field.number == CLOCK_ID)
			envelope->clock = field.value;
		else if (field.number == STATE_CLEARED)
			envelope->flags |= field.value ? FLAG_STATE_CLEARED : 0;
		else if (field.number == AFTER_DROP)
			envelope->after_drop = field.value;
		else if (field.number == MACHINE_ID)
			envelope->machine = field.value;
		else if (field.number == INTERNED_DATA)
			envelope->interned = field.bytes;
		else if (field.number == DEFAULTS)
			envelope->defaults = field.bytes;
		else if (field.number == CLOCK_SNAPSHOT)
			envelope->snapshot = field.bytes;
		else if (field.number == TRACK_DESCRIPTOR)
			envelope->descriptor = field.bytes;
		else if (field.type == WIRE_SIZED)
			envelope->payload = field;
	}
	return !fields.overrun;
}

static void read_system_info(struct perfetto_reader *reader, struct text info)
{
	enum { UTSNAME = 1, RELEASE = 3 };
	struct text release = wire_get(wire_get(info, UTSNAME).bytes, RELEASE).bytes;
	uint64_t major, minor;

	if (text_take_u64(&release, 10, &major) && text_take(&release, ".") &&
	    text_take_u64(&release, 10, &minor))
		reader->old_kernel = major < 4 || (major == 4 && minor < 14);
}

static void read_trace_stats(struct perfetto_reader *reader, struct text stats)
{
	enum { BUFFERS = 1, OVERWRITTEN = 3, DISCARDED = 18, FIELDS };
	struct wire_field fields[FIELDS];

	wire_each(buffer, stats, BUFFERS) {
		wire_read(buffer.bytes, fields);
		reader->ring_wrapped |= fields[OVERWRITTEN].value != 0;
		if (fields[OVERWRITTEN].value)
			translation_lose(reader->translation, 0,
					 "Perfetto's buffer was full, and its oldest data was "
					 "overwritten");
		if (fields[DISCARDED].value)
			translation_lose(
				reader->translation, 0,
				"Perfetto's buffer was full, and later data was discarded");
	}
}

/* Returns whether it was used. */
static bool read_payload(struct perfetto_reader *reader, struct wire_field payload)
{
	switch (payload.number) {
	case TRACK_EVENT:
		return (reader->own_export && own_export_read(reader, payload.bytes)) ||
		       track_events_read(reader, payload.bytes);
	case FTRACE_EVENTS:
		kernel_events_read_bundle(reader, payload.bytes);
		return true;
	case PROCESS_TREE:
		tracks_read_process_tree(reader, payload.bytes);
		return true;
	case PROCESS_DESCRIPTOR:
		return tracks_read_process(reader, payload.bytes);
	case THREAD_DESCRIPTOR:
		track_events_read_thread(reader, payload.bytes);
		return true;
	case FRAME_TIMELINE:
		if (reader_has_time(reader))
			frame_timeline_read(reader, payload.bytes);
		return true;
	case POWER_RAILS:
		counters_read_rails(reader, payload.bytes);
		return true;
	case BATTERY:
		if (reader_has_time(reader))
			counters_read_battery(reader, payload.bytes);
		return true;
	case SYS_STATS:
		return !reader_has_time(reader) || counters_read_system(reader, payload.bytes);
	case GPU_COUNTERS:
		gpu_read_counters(reader, payload.bytes);
		return true;
	case GPU_STAGE:
		gpu_read_stage(reader, payload.bytes);
		return true;
	case PERF_SAMPLE:
		samples_read(reader, payload.bytes);
		return true;
	case SYSTEM_INFO:
		read_system_info(reader, payload.bytes);
		return true;
	case TRACE_STATS:
		read_trace_stats(reader, payload.bytes);
		return true;
	default:
		return false;
	}
}

static void tally(struct perfetto_reader *reader, uint32_t payload, bool used)
{
	uint32_t *name =
		&reader->payload_names[MIN(payload, ARRAY_SIZE(reader->payload_names) - 1)];
	char unnamed[48] = "packets of other kinds";

	if (!payload || same_string(payload_name(payload), ""))
		return;
	if (!*name && payload < ARRAY_SIZE(reader->payload_names) - 1)
		snprintf(unnamed, sizeof(unnamed), "packets of kind %u", payload);
	if (!*name)
		*name = translation_string(reader->translation, payload_name(payload) ?: unnamed);
	translation_tally(reader->translation, *name, used);
}

/* Returns false if what the packet leans on is lost. */
static bool follow_sequence(struct perfetto_reader *reader, const struct envelope *envelope)
{
	bool is_new;

	if (!sequence_enter(reader, envelope->sequence, &is_new))
		return false;
	/* A writer's first packet is marked too, since nothing is known of any before it. */
	if (envelope->after_drop && !is_new) {
		translation_lose(reader->translation, 0, "Perfetto dropped packets of a writer");
		sequence_interrupt(reader);
		if (reader->sequence->has_kernel_events)
			kernel_events_interrupt(reader->kernel_events);
	}
	if (envelope->flags & FLAG_STATE_CLEARED)
		sequence_reset(reader);
	if (envelope->defaults.data) {
		sequence_set_defaults(reader, envelope->defaults);
		samples_read_defaults(reader, envelope->defaults);
	}
	if (envelope->interned.size) {
		sequence_intern_names(reader, envelope->interned);
		samples_intern(reader, envelope->interned);
		gpu_intern(reader, envelope->interned);
	}
	/* Power rails say that they need it, but their writer never resets. */
	if (reader->sequence->intact || !(envelope->flags & FLAG_NEEDS_STATE) ||
	    envelope->payload.number == POWER_RAILS)
		return true;
	translation_lose(reader->translation, 1,
			 "packets that lean on earlier ones, which are missing");
	return false;
}

static void read_envelope(struct perfetto_reader *reader, const struct envelope *envelope)
{
	struct sequence *sequence;

	if (envelope->machine) {
		translation_tally(
			reader->translation,
			translation_string(reader->translation, "packets of other machines"),
			false);
		return;
	}
	if (!follow_sequence(reader, envelope))
		return;
	sequence = reader->sequence;
	reader->time_ns = TIME_UNKNOWN;
	if (envelope->snapshot.size)
		reader->time_ns =
			trace_clocks_link(reader->clocks, envelope->snapshot, &sequence->clocks);
	else if (envelope->time.number)
		reader->time_ns = trace_clocks_convert(reader->clocks,
						       envelope->clock ?: sequence->default_clock,
						       envelope->time.value, sequence->clocks);
	/* Its two snapshots are the ends of what was measured. */
	if (reader->own_export && envelope->snapshot.size && reader->time_ns != TIME_UNKNOWN)
		translation_put(reader->translation, reader->time_ns, ENTRY_MOMENT, NULL, 0,
				NO_BYTES);
	if (envelope->descriptor.size)
		tracks_read_descriptor(reader, envelope->descriptor);
	tally(reader, envelope->payload.number, read_payload(reader, envelope->payload));
}

void packets_interrupt(struct perfetto_reader *reader)
{
	sequences_interrupt(reader->sequences);
	kernel_events_interrupt(reader->kernel_events);
}

static bool is_packed(const struct envelope *envelope)
{
	return envelope->payload.number == ZLIB_PACKETS || envelope->payload.number == ZSTD_PACKETS;
}

/* Those inside may not be packed again. */
static bool read_packed(struct perfetto_reader *reader, struct wire_field packed)
{
	struct cursor packets;
	struct envelope envelope;
	bool whole;

	reader->unpacked.size = 0;
	reader->unpacking_credit += MAX_PACKING_RATIO * (int64_t)packed.bytes.size;
	whole = reader->unpacking_credit > 0 &&
		unpack_whole(packed.number == ZLIB_PACKETS ? PACKING_ZLIB : PACKING_ZSTD,
			     packed.bytes, MAX_PACKET_SIZE, &reader->unpacked);
	reader->unpacking_credit -= reader->unpacked.size;
	if (!whole)
		return false;
	packets = (struct cursor){ buffer_text(&reader->unpacked) };
	for (struct wire_field packet; wire_find(&packets, TRACE_PACKET, &packet);) {
		if (!open_envelope(packet.bytes, &envelope) || is_packed(&envelope))
			return false;
		read_envelope(reader, &envelope);
	}
	return !packets.overrun;
}

void packet_read(struct perfetto_reader *reader, struct text packet)
{
	struct envelope envelope;
	bool sound = open_envelope(packet, &envelope);

	if (!reader->packet_count++ && starts_own_export(packet))
		reader->own_export = own_export_new();
	if (sound && is_packed(&envelope))
		sound = read_packed(reader, envelope.payload);
	else if (sound)
		read_envelope(reader, &envelope);
	if (!sound) {
		reader_damaged(reader);
		packets_interrupt(reader);
	}
}
