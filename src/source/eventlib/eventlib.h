/*
 * The parts of the source for the eventlib rings of Tegra's engines.
 *
 * EVENTLIB_MESSAGES. The layout is the provider's EventProvider JSON, and is empty if that is not
 * known. A packet is a run of messages, as in source/rings/messages.h. A tick rate of 0 says that
 * the recorder could not learn it.
 */
#pragma once

#include "source/rings/messages.h"
#include "source/source.h"

#define EVENTLIB_MESSAGES "eventlib.messages/1"
#define EMPTY_SCHEMA "{\"Type\": \"EventProvider\", \"EventTypes\": []}"

struct importer *image_import(const struct context *context, struct input *input,
			      struct error *error);
struct decoder *message_decoder_new(const struct context *context, const struct stream *stream,
				    const struct outlet *outlet, struct error *error);

void providers_probe(const struct context *context, struct probe *probe);
int providers_survey(const struct context *context, struct error *error);
int providers_collect(const struct context *context, struct selection *selection,
		      struct collector **collector, struct error *error);
