#include <inttypes.h>
#include <stdio.h>

#include "source/tracepoints/tracepoints.h"
#include "source/translated/decoder.h"
#include "source/translated/hits.h"
#include "source/translated/tasks.h"

enum { MAX_SAMPLED_EVENTS = 64 };

struct translated_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	struct definitions definitions;
	struct router *router;
	struct translated_hits hits;
	struct translated_tasks tasks;
	struct sampled_event **sampled; /* they last as long as the timeline */
	int64_t time_ns;		/* of the last entry */
	bool interrupted;
};

static struct translated_decoder *self_of(struct decoder *decoder)
{
	return container_of(decoder, struct translated_decoder, decoder);
}

static const char *name_of(const struct translated_decoder *self, uint64_t number)
{
	return defined_name(&self->definitions, number);
}

static struct system_event *push(struct translated_decoder *self, enum system_event_kind kind,
				 struct owner owner)
{
	struct hit hit;

	hit.time_ns = self->time_ns;
	hit.cpu = EVERY_CPU;
	hit.context = IRQ_CONTEXT_UNKNOWN;
	hit.current = owner;
	return router_push(self->router, kind, &hit);
}

static bool is_thread(const struct defined_track *track)
{
	return track->definition.identity.type == TRACK_OF_THREAD;
}

static void push_marker(struct translated_decoder *self, const struct defined_track *track,
			const uint64_t *numbers)
{
	enum { KIND = 1, NAME, COOKIE };
	struct marker marker = { MIN(numbers[KIND], MARKER_BREAK), name_of(self, numbers[NAME]),
				 track->row, numbers[COOKIE], is_thread(track) };

	if (!marker.name && marker.kind != MARKER_END)
		marker.name = "unnamed";
	/* Tracks of one name nest apart. */
	marker.cookie = marker.cookie * TRANSLATED_MAX_TRACKS + numbers[0];
	push(self, SYSTEM_MARKER, track->owner)->marker = marker;
}

static void emit_span(struct translated_decoder *self, const struct defined_track *track,
		      const uint64_t *numbers)
{
	enum { NAME = 1, DURATION, NESTED, TRUNCATED };
	int64_t duration_ns = entry_length(numbers[DURATION]);
	struct event event = { EVENT_SPAN, self->time_ns, .owner = owner_with_pid(track->owner) };
	const char *name = name_of(self, numbers[NAME]) ?: "unnamed";

	event.span = (struct span){ name,
				    self->time_ns - duration_ns,
				    numbers[TRUNCATED],
				    .nested_ns = MIN(entry_length(numbers[NESTED]), duration_ns),
				    .track = track->row && !*track->row ? name : track->row,
				    .as_thread = is_thread(track) };
	outlet_emit(self->outlet, &event);
}

static bool is_held(enum track_type type)
{
	return type == TRACK_OF_LEVELS || type == TRACK_OF_STEPS;
}

static const struct series *series_of(struct translated_decoder *self,
				      const struct defined_track *track)
{
	const struct track_definition *definition = &track->definition;
	struct series series = {
		.name = name_of(self, definition->identity.name) ?: "counter",
		.kind = SERIES_LEVEL,
		.engine = name_of(self, definition->engine),
		.quantity = name_of(self, definition->quantity),
		.unit = name_of(self, definition->unit),
		.method = name_of(self, definition->method) ?: "traced",
		.held = is_held(definition->identity.type),
	};
	struct label *label = series.labels;
	char pid[24];

	snprintf(pid, sizeof(pid), "%" PRId64, track->owner.pid);
	if (track->owner.pid != PID_UNKNOWN)
		*label++ = (struct label){ "pid", pid };
	if (name_of(self, definition->identity.lane))
		*label = (struct label){ "id", name_of(self, definition->identity.lane) };
	return outlet_series(self->outlet, series);
}

static void emit_value(struct translated_decoder *self, struct defined_track *track, double value)
{
	enum track_type type = track->definition.identity.type;
	struct sample sample = { .begin_ns = TIME_UNKNOWN };
	bool known = true;

	if (!track->has_subject)
		track->series = series_of(self, track);
	track->has_subject = true;
	if (type == TRACK_OF_STEPS)
		value += track->last_value;
	sample.value = value;
	if (!is_held(type) && track->has_last)
		sample.begin_ns = track->last_ns;
	if (type == TRACK_OF_TOTALS) {
		if (track->has_last && self->time_ns == track->last_ns)
			return;
		/* A total that steps back has been reset. */
		known = track->has_last && value >= track->last_value;
		sample.value = (value - track->last_value) * NS_PER_S /
			       (double)MAX(self->time_ns - track->last_ns, 1);
	}
	track->has_last = true;
	track->last_value = value;
	track->last_ns = self->time_ns;
	sample.series = track->series;
	sample.value *= track->definition.scale;
	if (known)
		outlet_sample(self->outlet, self->time_ns, sample);
}

/* NULL past the limit. */
static const struct sampled_event *sampled_event(struct translated_decoder *self, const char *name)
{
	struct sampled_event added = { name, WEIGHT_SAMPLES, !self->sampled,
				       text_starts(text_of(name), "cycles") ||
					       text_starts(text_of(name), "cpu-clock") };

	array_each(known, self->sampled)
		if ((*known)->name == name)
			return *known;
	if (arrlen(self->sampled) == MAX_SAMPLED_EVENTS)
		return NULL;
	arrput(self->sampled, arena_copy(&self->outlet->timeline->arena, &added, sizeof(added)));
	return arrlast(self->sampled);
}

static void push_sample(struct translated_decoder *self, const struct defined_track *track,
			const uint64_t *numbers)
{
	enum { STACK = 1, CPU, EVENT };
	const struct stack *stack = defined_stack(&self->definitions, numbers[STACK]);
	const struct sampled_event *sampled = sampled_event(
		self, name_of(self, numbers[EVENT])
			      ?: outlet_intern(self->outlet, text_of("an unnamed event")));
	struct system_event *event;

	if (!stack || !sampled) {
		outlet_loss(self->outlet, self->time_ns, 1,
			    "samples whose stack is missing, or of events past the limit of %d",
			    MAX_SAMPLED_EVENTS);
		return;
	}
	event = push(self, SYSTEM_STACK, track->owner);
	event->cpu = numbers[CPU] <= SYSTEM_MAX_CPUS ? (int32_t)numbers[CPU] - 1 : EVERY_CPU;
	event->stack = (struct seen_stack){ stack, false, sampled, 1 };
}

static struct frame_stream *stream_of(struct translated_decoder *self,
				      const struct defined_track *track)
{
	const char *process = timeline_process_name(self->outlet->timeline, track->owner.pid);
	struct frame_stream stream = {
		.name = process ?: name_of(self, track->definition.identity.name) ?: "display",
		.kind = "display",
		.judged = true,
	};

	return outlet_frame_stream(self->outlet, stream);
}

static void push_frame(struct translated_decoder *self, struct defined_track *track,
		       const uint64_t *numbers)
{
	enum { OWNER = 1, SEQUENCE, DURATION, OUTCOME, SHOWN_IN };

	if (!track->has_subject)
		track->stream = stream_of(self, track);
	track->has_subject = true;
	if (track->stream)
		push(self, SYSTEM_JUDGED_FRAME, defined_owner(&self->definitions, numbers[OWNER]))
			->judged =
			(struct judged_frame){ track->stream, numbers[SEQUENCE],
					       numbers[SHOWN_IN] ?: numbers[SEQUENCE],
					       numbers[OUTCOME] % FRAME_OUTCOMES,
					       self->time_ns - entry_length(numbers[DURATION]) };
}

static bool has_values(enum track_type type)
{
	return is_held(type) || type == TRACK_OF_TOTALS || type == TRACK_OF_MEANS;
}

/* Returns false if the entry does not suit its track. */
static bool deliver_on(struct translated_decoder *self, struct defined_track *track,
		       const struct entry *entry)
{
	enum track_type type = track->definition.identity.type;
	const uint64_t *numbers = entry->numbers;

	if (entry->type == ENTRY_MARKER)
		push_marker(self, track, numbers);
	else if (entry->type == ENTRY_SPAN)
		emit_span(self, track, numbers);
	else if (entry->type == ENTRY_VALUE && has_values(type))
		emit_value(self, track, real_of_bits(numbers[1]));
	else if (entry->type == ENTRY_SAMPLE)
		push_sample(self, track, numbers);
	else if (entry->type == ENTRY_FRAME && type == TRACK_OF_FRAMES)
		push_frame(self, track, numbers);
	else if ((entry->type == ENTRY_TASK || entry->type == ENTRY_PHASE) &&
		 type == TRACK_OF_TASKS)
		tasks_deliver(&self->tasks, track, entry, self->time_ns);
	else if (entry->type == ENTRY_STATE && !track->row && numbers[1] != THREAD_RUNNING &&
		 numbers[1] <= THREAD_ENDED)
		push(self, SYSTEM_THREAD_STATE, track->owner)->state = numbers[1];
	else
		return false;
	return true;
}

static bool deliver(struct translated_decoder *self, const struct entry *entry)
{
	struct defined_track *track = defined_track(&self->definitions, entry->numbers[0]);

	if (entry->type == ENTRY_MOMENT)
		return true;
	if (entry->type >= ENTRY_HIT && entry->type <= ENTRY_LOST)
		return hits_deliver(&self->hits, entry, self->time_ns);
	/* The importer has told of the tracks that it had no room for. */
	return track ? deliver_on(self, track, entry) : !entry->numbers[0];
}

static void end_interruption(struct translated_decoder *self, int64_t time_ns)
{
	if (!self->interrupted)
		return;
	hits_forget(&self->hits);
	router_lose(self->router, EVERY_CPU, self->time_ns, MAX(time_ns, self->time_ns + 1));
	self->interrupted = false;
}

static void decode(struct decoder *decoder, int64_t time_ns, struct text data)
{
	struct translated_decoder *self = self_of(decoder);
	struct cursor entries = { data };

	end_interruption(self, time_ns);
	while (entries.rest.size) {
		int64_t entry_ns = time_ns + entry_length(cursor_varint(&entries));
		struct entry entry;

		self->time_ns = MAX(self->time_ns, MIN(entry_ns, TIME_LIMIT / 2));
		if (!entry_take(&entries, &entry) || !deliver(self, &entry))
			outlet_loss(self->outlet, self->time_ns, 1, "damaged events");
	}
	outlet_reach(self->outlet, self->time_ns);
	/* No further: another file's first packet may still come, with earlier events. */
	router_advance(self->router, time_ns);
}

static void interrupt(struct decoder *decoder)
{
	self_of(decoder)->interrupted = true;
}

static void finish(struct decoder *decoder)
{
	struct translated_decoder *self = self_of(decoder);

	end_interruption(self, TIME_LIMIT);
	hits_tally(&self->hits);
	array_each(tally, self->definitions.tallies)
		outlet_tally(self->outlet, text_of(tally->name), tally->count, tally->used);
}

static void close_decoder(struct decoder *decoder)
{
	struct translated_decoder *self = self_of(decoder);

	arrfree(self->sampled);
	translated_tasks_free(&self->tasks);
	hits_free(&self->hits);
	router_free(self->router);
	definitions_free(&self->definitions);
	free(self);
}

struct decoder *translated_decode(const struct context *context, const struct stream *stream,
				  const struct outlet *outlet, struct error *error)
{
	struct translated_decoder *self;

	if (strcmp(stream->encoding, TRANSLATED_ENCODING) != 0)
		return source_unknown_encoding(stream, error);
	self = xcalloc(1, sizeof(*self));
	self->decoder = (struct decoder){ decode, interrupt, NULL, finish, close_decoder };
	self->outlet = outlet;
	if (!definitions_load(&self->definitions, stream->layout, outlet)) {
		close_decoder(&self->decoder);
		error_format(error, "the list of the trace's names and tracks is damaged");
		return NULL;
	}
	self->router = tracepoints_open(context, outlet, self->definitions.devices);
	self->hits = (struct translated_hits){ self->router, &self->definitions };
	self->tasks = (struct translated_tasks){ outlet, &self->definitions };
	return &self->decoder;
}
