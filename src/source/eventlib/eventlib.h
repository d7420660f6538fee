/*
 * The parts of the eventlib source.
 *
 * EVENTLIB_MESSAGES. The layout is the provider's EventProvider JSON, and is empty if that is not
 * known. A packet is a run of messages: u64 ticks, u32 type, and the payload after its u32 length.
 */
#pragma once

#include "source/eventlib/ring.h"
#include "source/source.h"

#define EVENTLIB_MESSAGES "eventlib.messages/1"

static inline void message_put(struct buffer *packet, const struct message *message)
{
	buffer_put_u64(packet, message->ticks);
	buffer_put_u32(packet, message->type);
	buffer_put_sized(packet, message->payload);
}

struct importer *image_import(const struct context *context, struct input *input,
			      struct error *error);
struct decoder *message_decoder_new(const struct context *context, const struct stream *stream,
				    const struct outlet *outlet, struct error *error);
