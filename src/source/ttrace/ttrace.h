/* PowerVR SGX Timed Trace. docs/capture-format.md describes the stream's encoding. */
#pragma once

#include "source/source.h"

#define TTRACE_NAME "ttrace"
#define TTRACE_ENCODING "ttrace.dump/1"
/* Of files. Live dumps are placed on the monotonic clock. */
#define TTRACE_CLOCK "jiffies"

/* Fills `layout` with the catalog's names, and makes a stream that points to it. */
int ttrace_stream(const struct context *context, const char *clock, struct buffer *layout,
		  struct stream *stream, struct error *error);

bool ttrace_recognise(struct text head, bool whole);
struct importer *ttrace_import(const struct context *context, struct input *input,
			       struct error *error);

void ttrace_probe(const struct context *context, struct probe *probe);
int ttrace_collect(const struct context *context, struct selection *selection,
		   struct collector **collector, struct error *error);

struct decoder *ttrace_decode(const struct context *context, const struct stream *stream,
			      const struct outlet *outlet, struct error *error);
