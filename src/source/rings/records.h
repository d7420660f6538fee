/* Decodes messages by their provider's schema. */
#pragma once

#include "catalog/provider.h"
#include "source/rings/ring.h"
#include "timeline/outlet.h"

struct records {
	const struct outlet *outlet;
	struct provider *provider; /* owned; NULL if the layout is not known */
	struct field *fields;
};

void records_free(struct records *records);
/* `described` is NULL for a message that stays raw. With no `owner`, the fields may name one. */
void records_emit(struct records *records, const struct provider_event *described,
		  const struct message *message, int64_t time_ns, const struct owner *owner);

/* Emits the record if that is wanted, and says whether the message has all its type's fields. */
static inline bool records_add(struct records *records, const struct message *message,
			       int64_t time_ns, const struct owner *owner)
{
	const struct provider_event *described = NULL;

	if (records->provider && message->type < records->provider->event_count)
		described = &records->provider->events[message->type];
	/* A longer payload is fine: early drivers wrote the size of a union of all events. */
	if (described && message->payload.size < described->size) {
		outlet_loss(records->outlet, time_ns, 1,
			    "%s records are shorter than the schema says; is it this device's?",
			    described->name);
		described = NULL;
	}
	if (outlet_wants(records->outlet, EVENT_RECORD))
		records_emit(records, described, message, time_ns, owner);
	outlet_reach(records->outlet, time_ns);
	return described;
}
