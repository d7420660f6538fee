/* Turns packets of fdinfo into samples by process and by device. */
#pragma once

#include "source/source.h"

struct decoder *fdinfo_decode(const struct context *context, const struct stream *stream,
			      const struct outlet *outlet, struct error *error);
