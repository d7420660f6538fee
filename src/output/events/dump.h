/* Events one to a line, for people or as JSON. */
#pragma once

#include "output/encode/writer.h"
#include "timeline/event.h"

/* Records, tasks and samples. */
void dump_write_text(const struct event *event, struct writer *writer);
void dump_write_json(const struct event *event, struct writer *writer);
