/*
 * The parts of the source for GStreamer.
 *
 * TRACER_MESSAGES, which the source `emit` collects, has packets like those of EMIT_MESSAGES, with
 * the payloads of socscope/tracer_messages.h. A packet of only a u64 says that every message before
 * that time has come.
 *
 * GSTREAMER_LATENCY has no layout. A packet is one record of the stock `latency` tracer: the pid,
 * a space, and the record as the log has it. The first is empty.
 */
#pragma once

#include "source/source.h"

#define GSTREAMER_LATENCY "gstreamer.latency/1"

struct decoder *tracer_decoder_new(const struct outlet *outlet);

bool latency_log_recognise(struct text head, bool whole);
struct importer *latency_log_import(const struct context *context, struct input *input,
				    struct error *error);
struct decoder *latency_decoder_new(const struct outlet *outlet);
