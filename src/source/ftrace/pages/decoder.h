/* Merges the ring pages of all CPUs into one run of events, in order of time. */
#pragma once

#include "source/source.h"

struct decoder *page_decoder_new(const struct context *context, const struct stream *stream,
				 const struct outlet *outlet, struct error *error);
