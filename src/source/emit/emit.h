/*
 * The parts of the source for the rings that applications write with libsocscope-emit.
 *
 * EMIT_MESSAGES. The layout is an EventProvider JSON, and a stream serves every process that has
 * that schema. A packet starts with a heading: u32 ring (below EMIT_MAX_RINGS, and used again once
 * that ring has gone), u32 uid, u32 pid, u64 a number that tells processes of one pid apart, the
 * program's name after its u32 length, and the u64 sequence number of the first message. Messages
 * of that ring follow with no gap, as in source/rings/messages.h. Their ticks are CLOCK_MONOTONIC
 * ns, and each payload ends with the u32 id of its thread.
 */
#pragma once

#include "source/rings/messages.h"
#include "source/source.h"

#define EMIT_MESSAGES "emit.messages/1"

enum { EMIT_MAX_RINGS = 512 };

int applications_collect(const struct context *context, struct selection *selection,
			 struct collector **collector, struct error *error);
struct decoder *application_decoder_new(const struct context *context, const struct stream *stream,
					const struct outlet *outlet, struct error *error);
