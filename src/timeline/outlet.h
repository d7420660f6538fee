/* Where a decoder sends its events, and what it may ask of the timeline they land on. */
#pragma once

#include "timeline/registry.h"
#include "timeline/timeline.h"

struct outlet {
	struct timeline *timeline;
	const char *source;
	const char *input;
	struct consumer *consumer;
	/* If the stream is a guest on the timeline: its input, from 1, and what its times gain. */
	uint32_t guest;
	int64_t offset_ns;
};

static inline bool outlet_wants(const struct outlet *outlet, unsigned kinds)
{
	return outlet->consumer->kinds & kinds;
}

/* Extends the timeline to a moment that was observed but gave no event. */
static inline void outlet_reach(const struct outlet *outlet, int64_t time_ns)
{
	outlet->timeline->end_ns = MAX(outlet->timeline->end_ns, time_ns);
}

/* What the stream's own clock read at that time. */
static inline int64_t outlet_reading(const struct outlet *outlet, int64_t time_ns)
{
	return outlet->timeline->start_ns - outlet->offset_ns + time_ns;
}

/* Fills in the event's source, input and timeline, and delivers it if its kind is wanted. */
static inline void outlet_emit(const struct outlet *outlet, struct event *event)
{
	outlet_reach(outlet, event->time_ns);
	if (!outlet_wants(outlet, event->kind))
		return;
	event->source = outlet->source;
	event->input = outlet->input;
	event->timeline = outlet->timeline;
	outlet->consumer->consume(outlet->consumer, event);
}

void outlet_sample(const struct outlet *outlet, int64_t time_ns, struct sample sample);
void outlet_fault(const struct outlet *outlet, int64_t time_ns, struct fault fault);
/* `records` is 0 if unknown. Reports add up the losses that give the same reason. */
void outlet_loss(const struct outlet *outlet, int64_t time_ns, uint64_t records, const char *format,
		 ...) PRINTF_LIKE(4);
void outlet_note(const struct outlet *outlet, const char *format, ...) PRINTF_LIKE(2);
/* For when a stream ends. Reports add up the tallies of one name. */
void outlet_tally(const struct outlet *outlet, struct text name, uint64_t count, bool used);

/*
 * The subject with the template's name (and labels), made from the template on first use. These
 * hash strings, so keep the result. Past the registry's limits they report a loss and return NULL.
 */
struct engine *outlet_engine(const struct outlet *outlet, struct engine template);
const struct series *outlet_series(const struct outlet *outlet, struct series template);
struct frame_stream *outlet_frame_stream(const struct outlet *outlet, struct frame_stream template);
/* Gives up a transient series. The caller must not use it again. */
void outlet_end_series(const struct outlet *outlet, const struct series *series);

/* A lasting copy of a name; equal names give equal pointers. */
const char *outlet_intern(const struct outlet *outlet, struct text name);
/* Either name may be empty. Past the registry's limit, these report a loss and return NULL. */
const struct function *outlet_function(const struct outlet *outlet, struct text name,
				       struct text object, bool in_kernel);
const struct stack *outlet_stack(const struct outlet *outlet, const struct stack *caller,
				 const struct function *function);
/* A number that no task or flow has yet. */
uint64_t outlet_new_id(const struct outlet *outlet);
/* The stream's own clock is always linked; others once a snapshot or a decoder has done so. */
struct clock *outlet_clock(const struct outlet *outlet, const char *name);
