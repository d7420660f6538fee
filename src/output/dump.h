/* Events one to a line, for people or as JSON. */
#pragma once

#include "output/writer.h"
#include "timeline/event.h"

/* Records and tasks. */
void dump_text(struct writer *writer, const struct event *event);
void dump_json(struct writer *writer, const struct event *event);
