/* What `list` and `plan` print. Lists are stb_ds arrays. */
#pragma once

#include "output/writer.h"
#include "pipeline/schedule.h"

void write_items_text(struct writer *writer, struct item **items);
void write_items_json(struct writer *writer, struct item **items);

void write_schedule_text(struct writer *writer, const struct schedule *schedule);
void write_schedule_json(struct writer *writer, const struct schedule *schedule);
