/* The parts of the ftrace source. */
#pragma once

#include "source/source.h"

/* For a trace clock that counts something other than time. */
#define FTRACE_ASSUMED_RATE_NOTE                                                                   \
	"the trace's clock counts ticks, taken to be nanoseconds; --clock-rate gives their rate"

bool dat_recognise(struct text head);
struct importer *dat_import(const struct context *context, struct input *input,
			    struct error *error);
struct decoder *page_decoder_new(const struct context *context, const struct stream *stream,
				 const struct outlet *outlet, struct error *error);

bool text_recognise(struct text head);
struct importer *text_import(const struct context *context, struct input *input);
struct decoder *text_decoder_new(const struct context *context, const struct stream *stream,
				 const struct outlet *outlet);

void ftrace_probe(const struct context *context, struct probe *probe);
int ftrace_survey(const struct context *context, struct error *error);
int ftrace_collect(const struct context *context, struct selection *selection,
		   struct collector **collector, struct error *error);

/* A stream with no tick rate counts nanoseconds. */
static inline uint64_t ftrace_ns(const struct stream *stream, uint64_t ticks)
{
	return stream->tick_rate ? (uint64_t)ticks_to_ns(ticks, stream->tick_rate) : ticks;
}
