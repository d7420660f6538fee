#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "timeline/outlet.h"

void outlet_emit(const struct outlet *outlet, struct event *event)
{
	outlet_reach(outlet, event->time_ns);
	if (!outlet_wants(outlet, event->kind))
		return;
	event->source = outlet->source;
	event->input = outlet->input;
	event->timeline = outlet->timeline;
	outlet->consumer->consume(outlet->consumer, event);
}

static struct field text_field(const char *name, const char *text)
{
	return (struct field){ text_of(name), FIELD_TEXT, .bytes = text_of(text) };
}

static void emit_as_record(const struct outlet *outlet, int64_t time_ns,
			   const struct sample *sample)
{
	const struct series *series = sample->series;
	struct event event = { EVENT_RECORD, time_ns, .owner = NO_OWNER };
	struct field fields[SERIES_MAX_LABELS + 4], *field = fields;

	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		*field++ = text_field(series->labels[i].key, series->labels[i].value);
	*field++ =
		(struct field){ text_of("value"), isfinite(sample->value) ? FIELD_REAL : FIELD_NULL,
				.real = sample->value };
	if (series->unit)
		*field++ = text_field("unit", series->unit);
	if (sample->glimpse || sample->estimated)
		*field++ = text_field("state", sample->glimpse ? "glimpse" : "estimated");
	if (sample->reason)
		*field++ = text_field("reason", sample->reason);
	event.record = (struct record){ series->name, outlet->timeline->start_ns + time_ns, -1,
					fields, field - fields };
	outlet_emit(outlet, &event);
}

void outlet_sample(const struct outlet *outlet, int64_t time_ns, struct sample sample)
{
	struct event event = {
		.kind = EVENT_SAMPLE, .time_ns = time_ns, .owner = NO_OWNER, .sample = sample
	};

	if (!sample.series)
		return;
	if (outlet->samples_are_records && outlet_wants(outlet, EVENT_RECORD))
		emit_as_record(outlet, time_ns, &sample);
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

const struct frame_stream *outlet_frame_stream(const struct outlet *outlet, const char *name)
{
	struct frame_stream template = { subject_of(outlet), name };

	return within_limit(outlet, registry_frame_stream(outlet->timeline->registry, &template),
			    REGISTRY_MAX_FRAME_STREAMS, "frame streams");
}

const char *outlet_intern(const struct outlet *outlet, struct text name)
{
	return registry_intern(outlet->timeline->registry, name);
}

uint64_t outlet_new_id(const struct outlet *outlet)
{
	return ++outlet->timeline->registry->last_id;
}

struct clock *outlet_clock(const struct outlet *outlet, const char *name)
{
	return timeline_clock(outlet->timeline, name);
}
