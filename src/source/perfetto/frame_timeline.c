#include <inttypes.h>
#include <stdio.h>

#include "source/perfetto/frame_timeline.h"

/* What is expected of a frame is not needed, since the compositor has judged it already. */
enum { DISPLAY_FRAME = 2, SURFACE_FRAME = 4, FRAME_END = 5, EVENT_FIELDS };
enum { COOKIE = 1, TOKEN };
enum { DISPLAY_PID = 3, DISPLAY_PRESENT = 4, DISPLAY_JANK = 7 };
enum {
	SURFACE_SHOWN_IN = 3,
	SURFACE_PID = 4,
	SURFACE_LAYER = 5,
	SURFACE_PRESENT = 6,
	SURFACE_JANK = 9,
	FRAME_FIELDS
};
enum { PRESENT_LATE = 2, PRESENT_DROPPED = 4 };
enum {
	JANK_SCHEDULING = 2,
	JANK_DISPLAY_HAL = 8,
	JANK_COMPOSITOR_CPU = 16,
	JANK_COMPOSITOR_GPU = 32,
	JANK_APPLICATION = 64,
	JANK_UNKNOWN = 256,
};
enum { MAX_OPEN_FRAMES = 65536 };

struct open_frame {
	uint64_t key; /* its cookie */
	int64_t begin_ns;
	uint32_t track, thread, sequence, shown_in;
	enum frame_outcome outcome;
};

struct frame_timeline {
	struct open_frame *open;
};

struct frame_timeline *frame_timeline_new(void)
{
	return xcalloc(1, sizeof(struct frame_timeline));
}

void frame_timeline_free(struct frame_timeline *timeline)
{
	hmfree(timeline->open);
	free(timeline);
}

/* "TX - com.example/com.example.Main#12" is com.example's. */
static struct text owner_of_layer(struct text layer)
{
	size_t size = 0;

	text_take(&layer, "TX - ");
	text_take(&layer, "SurfaceView[");
	while (size < layer.size && !strchr("/#(", layer.data[size]))
		size++;
	return text_head(layer, size);
}

/* Layers come and go with every animation, so each process has one stream. */
static uint32_t track_of(struct translation *translation, int64_t pid, struct text fallback_name)
{
	uint32_t track = translation_track(translation,
					   (struct track_identity){ TRACK_OF_FRAMES, 0, pid, pid });
	char name[160];

	if (translation_definition(translation, track)->identity.name)
		return track;
	snprintf(name, sizeof(name), "%.*s (%" PRId64 ")", TEXT_ARGS(text_head(fallback_name, 128)),
		 pid);
	translation_definition(translation, track)->identity.name =
		translation_string(translation, name);
	return track;
}

/* A frame counts once: an application's that the compositor held up is the compositor's. */
static enum frame_outcome outcome_of(bool of_surface, uint64_t present, uint64_t jank)
{
	if (present == PRESENT_DROPPED)
		return OUTCOME_DROPPED;
	if (jank & JANK_UNKNOWN && present == PRESENT_LATE)
		return OUTCOME_LATE;
	if (of_surface)
		return jank & JANK_APPLICATION ? OUTCOME_LATE : OUTCOME_ON_TIME;
	if (jank & (JANK_COMPOSITOR_CPU | JANK_COMPOSITOR_GPU) ||
	    (jank & JANK_SCHEDULING && present == PRESENT_LATE))
		return OUTCOME_LATE;
	return jank & JANK_DISPLAY_HAL ? OUTCOME_SHOWN_LATE : OUTCOME_ON_TIME;
}

static void begin_frame(struct perfetto_reader *reader, struct text start, bool of_surface)
{
	struct frame_timeline *timeline = reader->frame_timeline;
	struct wire_field fields[FRAME_FIELDS];
	struct open_frame frame;
	int64_t pid;

	wire_read(start, fields);
	pid = wire_id(fields[of_surface ? SURFACE_PID : DISPLAY_PID]);
	frame = (struct open_frame){
		fields[COOKIE].value,
		reader->time_ns,
		track_of(reader->translation, pid,
			 of_surface ? owner_of_layer(fields[SURFACE_LAYER].bytes)
				    : text_of("SurfaceFlinger")),
		translation_thread(reader->translation, pid, pid),
		fields[TOKEN].value,
		fields[of_surface ? SURFACE_SHOWN_IN : TOKEN].value,
		outcome_of(of_surface, fields[of_surface ? SURFACE_PRESENT : DISPLAY_PRESENT].value,
			   fields[of_surface ? SURFACE_JANK : DISPLAY_JANK].value),
	};
	if (hmlen(timeline->open) == MAX_OPEN_FRAMES) {
		translation_lose(reader->translation, MAX_OPEN_FRAMES, "frames that never end");
		hmfree(timeline->open);
	}
	hmputs(timeline->open, frame);
}

static void end_frame(struct perfetto_reader *reader, uint64_t cookie)
{
	const struct open_frame *frame = hmgetp_null(reader->frame_timeline->open, cookie);
	int64_t end_ns;

	if (!frame)
		return;
	end_ns = MAX(reader->time_ns, frame->begin_ns);
	translation_reach_back(reader->translation, frame->begin_ns);
	translation_put(reader->translation, end_ns, ENTRY_FRAME,
			NUMBERS(frame->track, frame->thread, frame->sequence,
				(uint64_t)end_ns - frame->begin_ns, frame->outcome,
				frame->shown_in),
			NO_BYTES);
	(void)hmdel(reader->frame_timeline->open, cookie);
}

void frame_timeline_read(struct perfetto_reader *reader, struct text event)
{
	struct wire_field fields[EVENT_FIELDS];

	if (!wire_read(event, fields))
		reader_damaged(reader);
	else if (fields[DISPLAY_FRAME].number)
		begin_frame(reader, fields[DISPLAY_FRAME].bytes, false);
	else if (fields[SURFACE_FRAME].number)
		begin_frame(reader, fields[SURFACE_FRAME].bytes, true);
	else if (fields[FRAME_END].number)
		end_frame(reader, wire_get(fields[FRAME_END].bytes, COOKIE).value);
}
