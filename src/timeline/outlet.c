#include <stdarg.h>
#include <stdio.h>

#include "timeline/outlet.h"

void outlet_sample(const struct outlet *outlet, int64_t time_ns, struct sample sample)
{
	struct event event = {
		.kind = EVENT_SAMPLE, .time_ns = time_ns, .owner = NO_OWNER, .sample = sample
	};

	if (sample.series)
		outlet_emit(outlet, &event);
}

void outlet_fault(const struct outlet *outlet, int64_t time_ns, struct fault fault)
{
	struct event event = { EVENT_INSTANT, time_ns, .owner = NO_OWNER,
			       .span = { fault.kind->name, time_ns, .fault = &fault } };

	fault.message = text_head(fault.message, FAULT_MAX_MESSAGE);
	outlet_emit(outlet, &event);
}

static __attribute__((format(printf, 2, 0))) const char *
intern_formatted(const struct outlet *outlet, const char *format, va_list arguments)
{
	char text[REGISTRY_MAX_NAME_SIZE];

	vsnprintf(text, sizeof(text), format, arguments);
	return outlet_intern(outlet, text_of(text));
}

void outlet_loss(const struct outlet *outlet, int64_t time_ns, uint64_t records, const char *format,
		 ...)
{
	struct event event = { .kind = EVENT_LOSS, .time_ns = time_ns, .owner = NO_OWNER };
	va_list arguments;

	va_start(arguments, format);
	event.loss = (struct loss){ records, intern_formatted(outlet, format, arguments) };
	va_end(arguments);
	outlet_emit(outlet, &event);
}

void outlet_note(const struct outlet *outlet, const char *format, ...)
{
	struct event event = { .kind = EVENT_NOTE, .time_ns = TIME_UNKNOWN, .owner = NO_OWNER };
	va_list arguments;

	va_start(arguments, format);
	event.note = intern_formatted(outlet, format, arguments);
	va_end(arguments);
	outlet_emit(outlet, &event);
}

void outlet_tally(const struct outlet *outlet, struct text name, uint64_t count, bool used)
{
	struct event event = { .kind = EVENT_TALLY, .time_ns = TIME_UNKNOWN, .owner = NO_OWNER };

	event.tally = (struct event_tally){ outlet_intern(outlet, name), count, used };
	if (count)
		outlet_emit(outlet, &event);
}

static struct subject subject_of(const struct outlet *outlet)
{
	return (struct subject){ .source = outlet->source, .timeline = outlet->timeline };
}

static void *within_limit(const struct outlet *outlet, void *subject, int limit, const char *what)
{
	if (!subject)
		outlet_loss(outlet, TIME_UNKNOWN, 0, "%s past the limit of %d were left out", what,
			    limit);
	return subject;
}

struct engine *outlet_engine(const struct outlet *outlet, struct engine template)
{
	template.subject = subject_of(outlet);
	return within_limit(outlet, registry_engine(outlet->timeline->registry, &template),
			    REGISTRY_MAX_ENGINES, "engines");
}

const struct series *outlet_series(const struct outlet *outlet, struct series template)
{
	template.subject = subject_of(outlet);
	return within_limit(outlet, registry_series(outlet->timeline->registry, &template),
			    REGISTRY_MAX_SERIES, "counters");
}

struct frame_stream *outlet_frame_stream(const struct outlet *outlet, struct frame_stream template)
{
	template.subject = subject_of(outlet);
	return within_limit(outlet, registry_frame_stream(outlet->timeline->registry, &template),
			    REGISTRY_MAX_FRAME_STREAMS, "frame streams");
}

void outlet_end_series(const struct outlet *outlet, const struct series *series)
{
	registry_end_series(outlet->timeline->registry, series);
}

const char *outlet_intern(const struct outlet *outlet, struct text name)
{
	const char *interned = registry_intern(outlet->timeline->registry, name);
	struct event loss = {
		.kind = EVENT_LOSS,
		.time_ns = TIME_UNKNOWN,
		.owner = NO_OWNER,
		.loss = { 0, "there are too many different names: the later ones read '?'" },
	};

	if (interned == registry_no_name)
		outlet_emit(outlet, &loss);
	return interned;
}

const struct function *outlet_function(const struct outlet *outlet, struct text name,
				       struct text object, bool in_kernel)
{
	struct function template = { .name = name.size ? outlet_intern(outlet, name) : NULL,
				     .object = object.size ? outlet_intern(outlet, object) : NULL,
				     .in_kernel = in_kernel };

	return within_limit(outlet, registry_function(outlet->timeline->registry, &template),
			    REGISTRY_MAX_FUNCTIONS, "functions");
}

const struct stack *outlet_stack(const struct outlet *outlet, const struct stack *caller,
				 const struct function *function)
{
	return within_limit(outlet, registry_stack(outlet->timeline->registry, caller, function),
			    REGISTRY_MAX_STACKS, "different stacks");
}

uint64_t outlet_new_id(const struct outlet *outlet)
{
	return ++outlet->timeline->registry->last_id;
}

struct clock *outlet_clock(const struct outlet *outlet, const char *name)
{
	return timeline_clock(outlet->timeline, outlet->guest, name);
}
