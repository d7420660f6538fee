#include "output/tracks.h"
#include "timeline/timeline.h"

static const struct frame_stream *stream_of(const struct event *event)
{
	return event->kind == EVENT_STALL ? event->stall->stream : event->frame->stream;
}

static const char *named_track(const struct event *event)
{
	return event->kind & (EVENT_SPAN | EVENT_INSTANT) ? event->span.track : NULL;
}

struct track_key track_key_of(const struct event *event)
{
	uint32_t timeline = event->timeline->index;

	if (named_track(event))
		return (struct track_key){ event->owner.pid, timeline, TRACK_THREAD,
					   (uintptr_t)named_track(event) };
	switch (event->kind) {
	case EVENT_TASK:
		return (struct track_key){ event->task->engine->subject.id, timeline,
					   TRACK_ENGINE };
	case EVENT_FRAME:
	case EVENT_STALL:
		return (struct track_key){ stream_of(event)->subject.id, timeline, TRACK_FRAMES };
	case EVENT_SAMPLE:
		return (struct track_key){ event->sample.series->serial, timeline, TRACK_COUNTER };
	case EVENT_LOSS:
	case EVENT_NOTE:
		return (struct track_key){ 0, timeline, TRACK_LOSSES };
	default:
		/* What belongs to no process has its source's track. */
		return (struct track_key){ event->owner.pid == PID_UNKNOWN
						   ? ~(uint64_t)(uintptr_t)event->source
						   : (uint64_t)event->owner.tid,
					   timeline, TRACK_THREAD };
	}
}

struct track track_of(const struct event *event, struct buffer *label)
{
	enum track_kind kind = track_key_of(event).kind;
	const struct engine *engine;
	const struct series *series;

	switch (kind) {
	case TRACK_ENGINE:
		engine = event->task->engine;
		return (struct track){ kind, engine->name, engine->name, engine->method,
				       engine->estimated };
	case TRACK_FRAMES:
		return (struct track){ kind, stream_of(event)->name, stream_of(event)->name };
	case TRACK_COUNTER:
		series = event->sample.series;
		return (struct track){ kind, series_title(label, series), series->engine,
				       series->method, event->sample.estimated };
	case TRACK_THREAD:
		if (named_track(event))
			return (struct track){ kind, named_track(event) };
		return (struct track){ kind, owner_label(label, &event->owner) ?: event->source };
	default:
		return (struct track){ kind, "Losses" };
	}
}

const char *owner_label(struct buffer *label, const struct owner *owner)
{
	if (owner->pid == PID_UNKNOWN)
		return owner->name;
	label->size = 0;
	buffer_puts(label, owner->name ? owner->name : "pid");
	buffer_puts(label, owner->name ? " (" : " ");
	buffer_put_signed(label, owner->pid);
	if (owner->tid != owner->pid && owner->tid != PID_UNKNOWN) {
		buffer_putc(label, '/');
		buffer_put_signed(label, owner->tid);
	}
	if (owner->name)
		buffer_putc(label, ')');
	return buffer_string(label);
}

const char *series_title(struct buffer *label, const struct series *series)
{
	label->size = 0;
	buffer_puts(label, series->name);
	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		buffer_printf(label, " %s=%s", series->labels[i].key, series->labels[i].value);
	return buffer_string(label);
}
