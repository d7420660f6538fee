#include "source/perfetto/track_events.h"
#include "source/perfetto/sequences.h"
#include "source/perfetto/tracks.h"
#include "source/translated/chrome_event.h"
#include "timeline/system_event.h"

enum {
	LEGACY_NAME_ID = 1,
	LEGACY_PHASE = 2,
	LEGACY_DURATION_US = 3,
	LEGACY_ID = 6,
	LEGACY_SCOPE = 7,
	LEGACY_LOCAL_ID = 10,
	LEGACY_GLOBAL_ID = 11,
	LEGACY_INSTANT_SCOPE = 14,
	LEGACY_PID = 18,
	LEGACY_TID = 19,
	LEGACY_FIELDS,
};
enum { SCOPE_GLOBAL = 1, SCOPE_PROCESS };

struct track_event {
	enum track_event_type type;
	uint64_t uuid;
	uint32_t name;
	struct text legacy;
	double value;
};

static int64_t ns_of(uint64_t us)
{
	return (int64_t)(us * NS_PER_US);
}

static void set_legacy_time(struct perfetto_reader *reader, int64_t time_us)
{
	reader->time_ns =
		trace_clocks_convert(reader->clocks, CLOCK_ID_MONOTONIC, ns_of(time_us), NULL);
}

static bool parse(struct perfetto_reader *reader, struct text bytes, struct track_event *event)
{
	struct sequence *sequence = reader->sequence;
	struct cursor fields = { bytes };

	*event = (struct track_event){ .uuid = sequence->default_track };
	for (struct wire_field field; wire_next(&fields, &field);) {
		switch (field.number) {
		case TRACK_EVENT_TYPE:
			event->type = field.value;
			break;
		case TRACK_EVENT_TRACK:
			event->uuid = field.value;
			break;
		case TRACK_EVENT_NAME:
			event->name = reader_name(reader, field);
			break;
		case TRACK_EVENT_NAME_ID:
			event->name = sequence_lookup(reader, INTERNED_EVENT_NAMES, field.value);
			break;
		case TRACK_EVENT_VALUE:
		case TRACK_EVENT_REAL_VALUE:
			event->value = wire_real(field);
			break;
		case TRACK_EVENT_LEGACY:
			event->legacy = field.bytes;
			break;
		case TRACK_EVENT_DELTA_US:
			sequence->legacy_us = (int64_t)(sequence->legacy_us + field.value);
			set_legacy_time(reader, sequence->legacy_us);
			break;
		case TRACK_EVENT_TIME_US:
			set_legacy_time(reader, field.value);
			break;
		default:
			break;
		}
	}
	return !fields.overrun;
}

static struct described_track track_of(struct perfetto_reader *reader,
				       const struct track_event *event)
{
	if (!event->uuid && reader->sequence->thread)
		return (struct described_track){ reader->sequence->thread };
	return track_of_uuid(reader, event->uuid);
}

static bool put_legacy(struct perfetto_reader *reader, const struct track_event *event)
{
	struct translation *translation = reader->translation;
	struct wire_field fields[LEGACY_FIELDS];
	struct chrome_event chrome = { .time_ns = reader->time_ns, .name = event->name };
	struct track_identity owner;

	wire_read(event->legacy, fields);
	chrome.phase = (char)fields[LEGACY_PHASE].value;
	chrome.duration_ns = fields[LEGACY_DURATION_US].number
				     ? ns_of(fields[LEGACY_DURATION_US].value)
				     : TIME_UNKNOWN;
	if (!chrome.name)
		chrome.name =
			sequence_lookup(reader, INTERNED_EVENT_NAMES, fields[LEGACY_NAME_ID].value);
	chrome.thread = track_of(reader, event).track;
	owner = translation_definition(translation, chrome.thread)->identity;
	if (fields[LEGACY_PID].number)
		owner.pid = owner.tid = wire_id(fields[LEGACY_PID]);
	if (fields[LEGACY_TID].number)
		owner.tid = wire_id(fields[LEGACY_TID]);
	if (fields[LEGACY_PID].number || fields[LEGACY_TID].number)
		chrome.thread = translation_thread(translation, owner.pid, owner.tid);
	chrome.process = translation_process(
		translation, fields[LEGACY_GLOBAL_ID].number ? PID_UNKNOWN : owner.pid);
	chrome.id = chrome_id_with(fields[LEGACY_ID].value | fields[LEGACY_LOCAL_ID].value |
					   fields[LEGACY_GLOBAL_ID].value,
				   fields[LEGACY_SCOPE].bytes);
	chrome.beyond_thread = fields[LEGACY_INSTANT_SCOPE].value == SCOPE_GLOBAL ||
			       fields[LEGACY_INSTANT_SCOPE].value == SCOPE_PROCESS;
	return chrome_event_put(translation, &chrome);
}

static void put_marker(struct perfetto_reader *reader, const struct track_event *event)
{
	static const enum marker_kind kinds[] = { [TYPE_BEGIN] = MARKER_BEGIN,
						  [TYPE_END] = MARKER_END,
						  [TYPE_INSTANT] = MARKER_INSTANT };
	struct sequence *sequence = reader->sequence;
	struct described_track described = track_of(reader, event);

	translation_put(reader->translation, reader->time_ns, ENTRY_MARKER,
			NUMBERS(described.track, kinds[event->type],
				event->type == TYPE_END ? 0 : event->name, described.cookie),
			NO_BYTES);
	if (!described.cookie) {
		sequence->slice_track = described.track;
		sequence->slice_ns = reader->time_ns;
	}
}

bool track_events_read(struct perfetto_reader *reader, struct text bytes)
{
	struct track_event event;

	if (!parse(reader, bytes, &event)) {
		reader_damaged(reader);
		return true;
	}
	if (!reader_has_time(reader))
		return true;
	if (event.type == TYPE_COUNTER)
		translation_put_value(reader->translation, track_of(reader, &event).track,
				      reader->time_ns, event.value);
	else if (event.type >= TYPE_BEGIN && event.type <= TYPE_INSTANT)
		put_marker(reader, &event);
	else
		return event.legacy.size && put_legacy(reader, &event);
	return true;
}

void track_events_read_thread(struct perfetto_reader *reader, struct text descriptor)
{
	enum { REFERENCE_US = 6 };

	reader->sequence->thread = tracks_read_thread(reader, descriptor);
	reader->sequence->legacy_us = wire_get(descriptor, REFERENCE_US).value;
}
