/* Turns the lines of a text trace into records, hits and losses. */
#pragma once

#include "source/source.h"

struct decoder *text_decoder_new(const struct context *context, const struct stream *stream,
				 const struct outlet *outlet);
