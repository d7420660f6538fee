#pragma once

#include "source/source.h"

struct decoder *stacks_decode(const struct context *context, const struct stream *stream,
			      const struct outlet *outlet, struct error *error);
