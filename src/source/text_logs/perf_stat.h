/* PERF_STAT_LINES has no layout. A packet is one line of the log; the first is empty. */
#pragma once

#include "source/source.h"

#define PERF_STAT_LINES "perf_stat.lines/1"

struct decoder *perf_stat_decoder_new(const struct context *context, const struct stream *stream,
				      const struct outlet *outlet, struct error *error);
