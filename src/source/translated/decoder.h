#pragma once

#include "source/source.h"

/* The `decode` of every source that imports through a translation. */
struct decoder *translated_decode(const struct context *context, const struct stream *stream,
				  const struct outlet *outlet, struct error *error);
