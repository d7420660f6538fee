/*
 * The parts of the two sources that read eventlib rings: Tegra's, and applications'.
 *
 * EVENTLIB_MESSAGES. The layout is the provider's EventProvider JSON, and is empty if that is not
 * known. A packet is a run of messages: u64 ticks, u32 type, and the payload after its u32 length.
 * A tick rate of 0 says that the recorder could not learn it.
 *
 * EMIT_MESSAGES. The layout is the same, and a stream serves every process that has that schema. A
 * packet starts with a heading: u32 ring (below EMIT_MAX_RINGS, and used again once that ring has
 * gone), u32 uid, u32 pid, u64 a number that tells processes of one pid apart, the program's name
 * after its u32 length, and the u64 sequence number of the first message. Messages of that ring
 * follow as above, with no gap; their ticks are CLOCK_MONOTONIC ns, and each payload ends with the
 * u32 id of its thread.
 */
#pragma once

#include "source/eventlib/ring.h"
#include "source/source.h"

#define EVENTLIB_MESSAGES "eventlib.messages/1"
#define EMIT_MESSAGES "emit.messages/1"
#define EMPTY_SCHEMA "{\"Type\": \"EventProvider\", \"EventTypes\": []}"

enum { MESSAGE_HEADING_SIZE = 16, EMIT_MAX_RINGS = 512 };

static inline void message_put(struct buffer *packet, const struct message *message)
{
	size_t size = message->payload.size;
	char *at = buffer_reserve(packet, MESSAGE_HEADING_SIZE + size);

	store_u64(at, message->ticks);
	store_u32(at + 8, message->type);
	store_u32(at + 12, size);
	memcpy(at + MESSAGE_HEADING_SIZE, message->payload.data, size);
	packet->size += MESSAGE_HEADING_SIZE + size;
}

/* False at the end, or with `overrun` set if the packet is cut. */
static inline bool message_take(struct cursor *cursor, struct message *message)
{
	const char *at = cursor->rest.data;

	if (!cursor->rest.size || !cursor_bytes(cursor, MESSAGE_HEADING_SIZE).size)
		return false;
	*message = (struct message){ load_u64(at), 0, load_u32(at + 8),
				     cursor_bytes(cursor, load_u32(at + 12)) };
	return !cursor->overrun;
}

struct importer *image_import(const struct context *context, struct input *input,
			      struct error *error);
struct decoder *message_decoder_new(const struct context *context, const struct stream *stream,
				    const struct outlet *outlet, struct error *error);

void providers_probe(const struct context *context, struct probe *probe);
int providers_survey(const struct context *context, struct error *error);
int providers_collect(const struct context *context, struct selection *selection,
		      struct collector **collector, struct error *error);

int applications_collect(const struct context *context, struct selection *selection,
			 struct collector **collector, struct error *error);
struct decoder *application_decoder_new(const struct context *context, const struct stream *stream,
					const struct outlet *outlet, struct error *error);
