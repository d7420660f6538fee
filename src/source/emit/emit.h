/*
 * The parts of the source for the rings that applications write with libsocscope-emit.
 *
 * EMIT_MESSAGES. The layout is an EventProvider JSON, and a stream serves every process that has
 * that schema. A packet starts as in source/rings/heading.h. Messages of that ring follow with no
 * gap, as in source/rings/messages.h. Their ticks are CLOCK_MONOTONIC ns, and each payload ends
 * with the u32 id of its thread.
 */
#pragma once

#include "source/rings/heading.h"
#include "source/rings/messages.h"
#include "source/source.h"

#define EMIT_MESSAGES "emit.messages/1"

int applications_collect(const struct context *context, struct selection *selection,
			 struct collector **collector, struct error *error);
struct decoder *application_decoder_new(const struct context *context, const struct stream *stream,
					const struct outlet *outlet, struct error *error);
