#include <math.h>
#include <stdio.h>

#include "track/elements.h"

/* Drops are told with the next frame, or after this long without one. */
#define PATIENCE_NS NS_PER_S
/* An element of another process gives up its name once it has been still for this long. */
#define ABANDONED_NS (2 * NS_PER_S)
#define BEAT_TOLERANCE 0.1

enum { STEADY_FRAMES = 8 };

struct element_key {
	int64_t pid;
	uint64_t started_ns;
	uint64_t id;
};

/* The period that an element's buffers claim, once enough of them agree. */
struct beat {
	double period_ns; /* or NAN */
	double candidate_ns;
	unsigned agreeing;
	int64_t stamp_ns;
};

struct element {
	const struct outlet *outlet;
	const char *name;
	unsigned ordinal; /* among those alive with that name, from 1 */
	int64_t seen_ns;

	bool has_level;
	const struct series *level; /* NULL if there are too many */

	bool has_stream;
	const struct frame_stream *stream; /* likewise */
	uint32_t passed;
	uint32_t dropped;
	uint32_t missing;     /* of those, the ones that no frame has told of */
	int64_t missing_ns;   /* when the first of them was dropped */
	int64_t dropped_ns;   /* and the last */
	int64_t frame_ns;     /* of the latest frame, or TIME_UNKNOWN */
	struct holdup holdup; /* from when its thread last got a buffer through */
	struct beat beat;
};

struct element_entry {
	struct element_key key;
	struct element value;
};

static const char *title_of(const struct element *element)
{
	char title[REGISTRY_MAX_NAME_SIZE];

	if (element->ordinal == 1)
		return element->name;
	snprintf(title, sizeof(title), "%s (%u)", element->name, element->ordinal);
	return outlet_intern(element->outlet, text_of(title));
}

static void set_level(struct element *element, int64_t time_ns, uint32_t buffers)
{
	if (!element->has_level)
		element->level = outlet_series(
			element->outlet,
			(struct series){ .name = "queue.level",
					 .labels = { { "element", title_of(element) } },
					 .kind = SERIES_LEVEL,
					 .engine = title_of(element),
					 .unit = "buffers",
					 .method = "GStreamer tracer",
					 .description = "The buffers that wait in a queue",
					 .held = true,
					 .transient = true });
	element->has_level = true;
	outlet_sample(element->outlet, time_ns,
		      (struct sample){ element->level, TIME_UNKNOWN, buffers });
}

static void follow_beat(struct beat *beat, const struct element_step *step, uint32_t missing)
{
	int64_t since_ns = time_between(beat->stamp_ns, step->stamp_ns);
	double ns = step->duration_ns > 0 ? step->duration_ns
		    : since_ns > 0	  ? since_ns / ((double)step->count + missing)
					  : NAN;

	beat->stamp_ns = step->stamp_ns;
	if (!(fabs(ns - beat->candidate_ns) <= BEAT_TOLERANCE * ns))
		*beat = (struct beat){ beat->period_ns, ns, 0, step->stamp_ns };
	else if (++beat->agreeing >= STEADY_FRAMES || isnan(beat->period_ns))
		beat->period_ns =
			step->duration_ns > 0 || beat->agreeing >= STEADY_FRAMES ? ns : NAN;
}

/* A frame with the gap before it, up to when the element's thread acted again. */
static struct frame take_gap(struct element *element, uint32_t sequence, int64_t acted_ns)
{
	struct frame frame = {
		.stream = element->stream,
		.sequence = sequence,
		.ready_ns = TIME_UNKNOWN,
		.interval_ns = TIME_UNKNOWN,
		.period_ns = element->beat.period_ns,
		.continuity = CONTINUITY_COUNTED,
		.gap = { sequence - element->missing - 1, element->missing, element->frame_ns,
			 GAP_BY_ELEMENT },
		.supply = { SUPPLY_UNSEEN, 0, 0, TIME_UNKNOWN, TIME_UNKNOWN, NO_OWNER,
			    TIME_UNKNOWN },
		.holdup = element->holdup,
	};

	if (element->missing && frame.gap.time_ns == TIME_UNKNOWN)
		frame.gap.time_ns = element->missing_ns;
	frame.holdup.end_ns = MAX(acted_ns, frame.holdup.begin_ns);
	element->holdup.begin_ns = frame.holdup.end_ns;
	element->missing = 0;
	return frame;
}

static void emit_frame(const struct element *element, const struct frame *frame, struct owner owner,
		       int64_t time_ns)
{
	struct event event = { EVENT_FRAME, time_ns, .owner = owner, .frame = frame };

	if (frame->stream)
		outlet_emit(element->outlet, &event);
}

static void close_gap(struct element *element)
{
	struct frame frame;

	if (!element->missing)
		return;
	frame = take_gap(element, element->passed + element->dropped, element->dropped_ns);
	frame.absent = true;
	emit_frame(element, &frame, frame.holdup.thread, element->dropped_ns);
	element->frame_ns = TIME_UNKNOWN;
}

/* What it did before it came into sight is not the recording's. */
static void open_stream(struct element *element, const struct element_step *step)
{
	uint32_t passed = step->passed - (step->kind == ELEMENT_PASSES ? step->count : 0);
	uint32_t dropped = step->dropped - (step->kind == ELEMENT_DROPS ? step->count : 0);

	element->stream = outlet_frame_stream(
		element->outlet,
		(struct frame_stream){ .name = title_of(element), .kind = "pipeline" });
	element->has_stream = true;
	element->passed = passed;
	element->dropped = dropped;
}

/* Two threads tell of a queue, so a total may come after a higher one. */
static void count_drops(struct element *element, const struct system_event *event)
{
	int32_t more = (int32_t)(event->element.dropped - element->dropped);

	if (more <= 0)
		return;
	if (!element->missing)
		element->missing_ns = event->time_ns;
	element->dropped_ns = event->time_ns;
	element->dropped += more;
	element->missing += MIN((uint32_t)more, UINT32_MAX - element->missing);
}

static void pass(struct element *element, const struct system_event *event, struct owner thread)
{
	const struct element_step *step = &event->element;
	bool follows = step->passed - step->count == element->passed;
	uint32_t count = MIN(step->count, ELEMENTS_MAX_LIST);
	struct frame frame;

	if (step->restarted || !follows || element->holdup.thread.tid != thread.tid) {
		if (step->restarted)
			close_gap(element);
		element->holdup = (struct holdup){ NO_OWNER, step->pushed_ns };
		element->frame_ns = element->beat.stamp_ns = TIME_UNKNOWN;
	}
	follow_beat(&element->beat, step, element->missing);
	frame = take_gap(element, step->passed - step->count + element->dropped, step->pushed_ns);
	frame.ready_ns = step->origin_ns;
	frame.interval_ns = time_between(element->frame_ns, event->time_ns);
	if (!frame.gap.missing && step->untold)
		frame.continuity = CONTINUITY_UNTOLD;
	else if (!frame.gap.missing && element->frame_ns == TIME_UNKNOWN)
		frame.continuity = CONTINUITY_START;
	if (frame.continuity == CONTINUITY_UNTOLD)
		frame.gap.time_ns = event->time_ns;
	for (uint32_t i = 0; i < count; i++) {
		emit_frame(element, &frame, thread, event->time_ns);
		frame.gap = (struct gap){ frame.sequence++, 0, event->time_ns, GAP_BY_ELEMENT };
		frame.interval_ns = 0;
		frame.holdup.begin_ns = frame.holdup.end_ns;
	}
	if (count < step->count)
		outlet_loss(element->outlet, event->time_ns, step->count - count,
			    "buffers past the limit of %d in a list are not counted as frames",
			    ELEMENTS_MAX_LIST);
	element->passed = step->passed;
	element->frame_ns = event->time_ns;
	element->holdup.thread = thread;
}

static void stop(struct element_tracker *elements, struct element_entry *entry, int64_t time_ns)
{
	struct element_key key = entry->key;
	struct element *element = &entry->value;

	close_gap(element);
	if (element->level) {
		set_level(element, time_ns, 0);
		outlet_end_series(element->outlet, element->level);
	}
	(void)hmdel(elements->alive, key);
}

/* A process that is killed does not say that its elements have stopped. */
static void make_room(struct element_tracker *elements, const struct system_event *event)
{
	struct element_entry *stillest = NULL;

	for (ptrdiff_t i = hmlen(elements->alive); i--;) {
		struct element_entry *entry = &elements->alive[i];

		if (entry->value.name == event->element.name &&
		    entry->key.pid != event->current.pid &&
		    event->time_ns - entry->value.seen_ns > ABANDONED_NS) {
			stop(elements, entry, event->time_ns);
			return;
		}
		if (!stillest || entry->value.seen_ns < stillest->value.seen_ns)
			stillest = entry;
	}
	if (hmlen(elements->alive) < ELEMENTS_MAX_ALIVE)
		return;
	outlet_loss(event->outlet, TIME_UNKNOWN, 0,
		    "queues and sinks past the limit of %d at once are not followed all the time",
		    ELEMENTS_MAX_ALIVE);
	stop(elements, stillest, event->time_ns);
}

static unsigned free_ordinal(const struct element_tracker *elements, const char *name)
{
	bool taken[ELEMENTS_MAX_ALIVE + 1] = { false };
	unsigned ordinal = 1;

	for (ptrdiff_t i = 0; i < hmlen(elements->alive); i++)
		if (elements->alive[i].value.name == name)
			taken[elements->alive[i].value.ordinal] = true;
	while (taken[ordinal])
		ordinal++;
	return ordinal;
}

static struct element_entry *add(struct element_tracker *elements, struct element_key key,
				 const struct system_event *event)
{
	struct element element = {
		.outlet = event->outlet,
		.name = event->element.name,
		.frame_ns = TIME_UNKNOWN,
		.holdup = { NO_OWNER, event->time_ns },
		.beat = { NAN, NAN, 0, TIME_UNKNOWN },
	};

	make_room(elements, event);
	element.ordinal = free_ordinal(elements, element.name);
	hmput(elements->alive, key, element);
	return hmgetp(elements->alive, key);
}

void elements_step(struct element_tracker *elements, const struct system_event *event,
		   struct owner thread)
{
	const struct element_step *step = &event->element;
	struct element_key key = { event->current.pid, event->current.started_ns, step->element };
	struct element_entry *entry = hmgetp_null(elements->alive, key);
	struct element *element;

	if (!entry && step->kind == ELEMENT_STOPS)
		return;
	entry = entry ?: add(elements, key, event);
	element = &entry->value;
	element->seen_ns = event->time_ns;
	if (step->kind == ELEMENT_HOLDS) {
		set_level(element, event->time_ns, step->count);
		return;
	}
	if (!element->has_stream && step->kind != ELEMENT_STOPS)
		open_stream(element, step);
	count_drops(element, event);
	if (step->kind == ELEMENT_PASSES)
		pass(element, event, thread);
	else if (step->kind == ELEMENT_STOPS)
		stop(elements, entry, event->time_ns);
	else if (event->time_ns - element->missing_ns > PATIENCE_NS)
		close_gap(element);
}

void elements_flush(struct element_tracker *elements, int64_t now_ns, bool last)
{
	for (ptrdiff_t i = 0; i < hmlen(elements->alive); i++)
		if (last || now_ns - elements->alive[i].value.missing_ns > PATIENCE_NS)
			close_gap(&elements->alive[i].value);
}

void elements_free(struct element_tracker *elements)
{
	hmfree(elements->alive);
}
