/* Works out why frames were dropped or late, and streams stalled: once, for every consumer. */
#pragma once

#include "pipeline/pipeline.h"

/* Gives each frame and stall its explanation. The context's catalog has the rules for stacks. */
struct annotator *causes_new(const struct context *context);

/*
 * Why the frame that is being delivered lay ready for so long. Only a consumer knows its deadline,
 * so this is worked out when asked. Valid during the delivery.
 */
const struct chain *explain_lateness(const struct event *event);
