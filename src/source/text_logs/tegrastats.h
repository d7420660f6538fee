/* TEGRASTATS_LINES has no layout. A packet is one line of the log, from its "RAM" on. */
#pragma once

#include "source/source.h"

#define TEGRASTATS_LINES "tegrastats.lines/1"

struct decoder *tegrastats_decoder_new(const struct context *context, const struct stream *stream,
				       const struct outlet *outlet, struct error *error);
