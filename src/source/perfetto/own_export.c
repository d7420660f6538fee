#include "source/perfetto/own_export.h"
#include "source/perfetto/track_events.h"
#include "source/perfetto/tracks.h"
#include "timeline/system_event.h"

enum { ANNOTATION_NUMBER = 4, ANNOTATION_TEXT = 6, ANNOTATION_NAME = 10 };

/* The export writes each slice's end straight after its begin. */
struct own_export {
	bool has_begin;
	int64_t begin_ns;
	struct buffer begin;
	struct buffer flows;
};

struct slice {
	struct text event;
	struct text category, name, state;
	struct text row; /* the name of its track */
	struct track_definition track;
	int64_t begin_ns, end_ns;
};

bool starts_own_export(struct text first_packet)
{
	enum { SNAPSHOT = 6, PRIMARY_CLOCK = 2 };
	/* Sequence 1 is reset, with a clock as its one default. */
	static const char start[] = "\x50\x01\x68\x01\xda\x03\x03\xd0\x03";

	return text_starts(first_packet, start) &&
	       wire_get(wire_get(first_packet, SNAPSHOT).bytes, PRIMARY_CLOCK).number;
}

struct own_export *own_export_new(void)
{
	return xcalloc(1, sizeof(struct own_export));
}

void own_export_free(struct own_export *export)
{
	if (!export)
		return;
	buffer_free(&export->begin);
	buffer_free(&export->flows);
	free(export);
}

static struct wire_field argument(const struct slice *slice, const char *name)
{
	wire_each(annotation, slice->event, TRACK_EVENT_ANNOTATIONS) {
		struct wire_field fields[ANNOTATION_NAME + 1];

		wire_read(annotation.bytes, fields);
		if (text_is(fields[ANNOTATION_NAME].bytes, name))
			return fields[fields[ANNOTATION_TEXT].number ? ANNOTATION_TEXT
								     : ANNOTATION_NUMBER];
	}
	return (struct wire_field){ 0 };
}

static bool drop_suffix(struct text *text, const char *suffix)
{
	bool found = text_ends(*text, suffix);

	text->size -= found ? strlen(suffix) : 0;
	return found;
}

/* "cam (177)", "cam (177/180)" or "pid 177/180". Returns the track of that thread, or 0. */
static uint32_t owner_of(struct translation *translation, const struct slice *slice)
{
	struct text label = argument(slice, "process").bytes, ids = label, name = { 0 };
	uint64_t pid, tid;
	uint32_t track;

	if (drop_suffix(&ids, ")") && memrchr(ids.data, '(', ids.size)) {
		name = text_between(ids.data, memrchr(ids.data, '(', ids.size));
		ids = text_after(ids, name.size + 1);
		drop_suffix(&name, " ");
	} else if (!text_take(&ids, "pid ")) {
		return 0;
	}
	if (!text_take_u64(&ids, 10, &pid))
		return 0;
	if (!text_take(&ids, "/") || !text_take_u64(&ids, 10, &tid))
		tid = pid;
	/* Where a trace names no processes, a thread stands for its own. */
	track = translation_thread(translation, tid == pid ? PID_UNKNOWN : (int64_t)pid, tid);
	if (name.size)
		translation_definition(translation, track)->identity.name =
			translation_name(translation, name);
	return track;
}

static uint32_t engine_of(struct translation *translation, const struct slice *slice)
{
	struct track_definition engine = { { TRACK_OF_TASKS, 0, PID_UNKNOWN, PID_UNKNOWN },
					   .method = slice->track.method };
	struct text name = slice->row;
	uint32_t track;

	engine.estimated = drop_suffix(&name, " (estimated)");
	if (text_is(slice->category, "phase"))
		drop_suffix(&name, " phases");
	engine.identity.name = translation_name(translation, name);
	track = translation_track(translation, engine.identity);
	*translation_definition(translation, track) = engine;
	return track;
}

static void put_task(struct perfetto_reader *reader, const struct slice *slice)
{
	struct translation *translation = reader->translation;
	struct wire_field queued = argument(slice, "queued_ns");
	struct wire_field fence = argument(slice, "fence_context");
	struct buffer *flows = &reader->own_export->flows;
	uint32_t engine = engine_of(translation, slice);
	uint32_t name = translation_name(translation, slice->name);
	/* An incomplete task is drawn at the last that is known of it. */
	uint64_t began = !slice->state.size || queued.number
				 ? entry_length((uint64_t)slice->end_ns - slice->begin_ns) + 1
				 : 0;
	uint64_t submitted = queued.number ? began + entry_length(queued.value)
					   : text_is(slice->state, "submit_only");
	bool ended = !slice->state.size || (!submitted && !began);

	if (name == translation_definition(translation, engine)->identity.name)
		name = 0;
	flows->size = 0;
	wire_each(flow, slice->event, TRACK_EVENT_TERMINATING_FLOWS)
		buffer_put_varint(flows, flow.value << 1);
	wire_each(flow, slice->event, TRACK_EVENT_FLOWS)
		buffer_put_varint(flows, flow.value << 1 | 1);
	translation_put(translation, slice->end_ns, ENTRY_TASK,
			NUMBERS(engine, argument(slice, "task").value, name,
				owner_of(translation, slice), argument(slice, "unit").value,
				submitted, began, ended, fence.number ? fence.value + 1 : 0,
				argument(slice, "fence_value").value),
			buffer_text(flows));
}

static void put_phase(struct translation *translation, const struct slice *slice)
{
	translation_put(translation, slice->end_ns, ENTRY_PHASE,
			NUMBERS(engine_of(translation, slice), argument(slice, "task").value,
				translation_name(translation, slice->name),
				(uint64_t)slice->end_ns - slice->begin_ns, slice->state.size != 0),
			NO_BYTES);
}

static uint32_t row_of_span(struct translation *translation, const struct slice *slice)
{
	uint32_t thread = owner_of(translation, slice);
	struct track_identity owner = translation_definition(translation, thread)->identity;
	struct text row = argument(slice, "track").bytes;

	if (thread && !row.size)
		return thread;
	return translation_track(
		translation, (struct track_identity){
				     TRACK_OF_SLICES, 0, owner.tid, owner.tid,
				     translation_name(translation, row.size ? row : slice->row) });
}

static void put_span(struct translation *translation, const struct slice *slice)
{
	uint64_t duration_ns = (uint64_t)slice->end_ns - slice->begin_ns;
	uint32_t track = row_of_span(translation, slice);
	uint32_t name = translation_name(translation, slice->name);
	struct wire_field own = argument(slice, "own_ns");

	if (text_is(slice->category, "instant"))
		translation_put(translation, slice->end_ns, ENTRY_MARKER,
				NUMBERS(track, MARKER_INSTANT, name), NO_BYTES);
	else
		translation_put(translation, slice->end_ns, ENTRY_SPAN,
				NUMBERS(track, name, duration_ns,
					own.number ? duration_ns - own.value : 0,
					slice->state.size != 0),
				NO_BYTES);
}

/* Perfetto's scheduling has no unknown state, so the export marks that beside it. */
static void put_unknown_state(struct translation *translation, const struct slice *slice)
{
	struct text next = argument(slice, "next_state").bytes;
	uint32_t thread = owner_of(translation, slice);

	/* A switch of the same time may have been made up, to take the thread off its CPU. */
	if (slice->end_ns > slice->begin_ns)
		translation_put(translation, slice->begin_ns + 1, ENTRY_STATE,
				NUMBERS(thread, THREAD_UNKNOWN), NO_BYTES);
	for (enum thread_state state = THREAD_RUNNABLE; state <= THREAD_ENDED; state++)
		if (text_is(next, thread_state_name(state)))
			translation_put(translation, slice->end_ns, ENTRY_STATE,
					NUMBERS(thread, state), NO_BYTES);
}

static void put_remark(struct translation *translation, const struct slice *slice)
{
	const char *text =
		translation_text(translation, translation_name(translation, slice->name));

	if (text_is(slice->category, "note"))
		translation_note(translation, text);
	else
		translation_lose(translation, argument(slice, "records").value, text);
}

static void put_slice(struct perfetto_reader *reader, struct text event, int64_t begin_ns)
{
	struct translation *translation = reader->translation;
	struct slice slice = { event, wire_get(event, TRACK_EVENT_CATEGORY).bytes,
			       wire_get(event, TRACK_EVENT_NAME).bytes, .begin_ns = begin_ns,
			       .end_ns = MAX(reader->time_ns, begin_ns) };
	uint32_t track = track_of_uuid(reader, wire_get(event, TRACK_EVENT_TRACK).value).track;

	slice.track = *translation_definition(translation, track);
	slice.row = text_of(translation_text(translation, slice.track.identity.name));
	slice.state = argument(&slice, "state").bytes;
	if (slice.state.size)
		slice.name.size -= MIN(slice.name.size, slice.state.size + strlen(" ()"));
	translation_reach_back(translation, begin_ns);
	if (text_is(slice.category, "task"))
		put_task(reader, &slice);
	else if (text_is(slice.category, "phase"))
		put_phase(translation, &slice);
	else if (text_is(slice.category, "span") || text_is(slice.category, "instant"))
		put_span(translation, &slice);
	else if (text_is(slice.category, "loss") && text_is(slice.name, "state unknown"))
		put_unknown_state(translation, &slice);
	else if (text_is(slice.category, "loss") || text_is(slice.category, "note"))
		put_remark(translation, &slice);
	else if (!text_is(slice.category, "queue"))
		translation_tally(translation,
				  translation_string(translation,
						     "frames and gaps, which only the capture "
						     "itself can explain"),
				  false);
}

static bool has_own_category(struct text event)
{
	static const char *const categories[] = { "task",  "queue", "phase", "span",  "instant",
						  "frame", "gap",   "loss",  "stall", "note" };
	struct text category = wire_get(event, TRACK_EVENT_CATEGORY).bytes;

	for (size_t i = 0; i < ARRAY_SIZE(categories); i++)
		if (text_is(category, categories[i]))
			return true;
	return false;
}

bool own_export_read(struct perfetto_reader *reader, struct text event)
{
	struct own_export *export = reader->own_export;
	enum track_event_type type = wire_get(event, TRACK_EVENT_TYPE).value;

	if (reader->time_ns == TIME_UNKNOWN)
		return false;
	if (type == TYPE_END && export->has_begin) {
		export->has_begin = false;
		put_slice(reader, buffer_text(&export->begin), export->begin_ns);
	} else if (type == TYPE_INSTANT && has_own_category(event)) {
		put_slice(reader, event, reader->time_ns);
	} else if (type == TYPE_BEGIN && has_own_category(event)) {
		export->has_begin = true;
		export->begin_ns = reader->time_ns;
		export->begin.size = 0;
		buffer_put_text(&export->begin, event);
	} else {
		return false;
	}
	return true;
}
