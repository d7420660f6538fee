/* What `plan` prints. */
#pragma once

#include "output/encode/writer.h"
#include "pipeline/schedule.h"

void schedule_write_text(const struct schedule *schedule, struct writer *writer);
void schedule_write_json(const struct schedule *schedule, struct writer *writer);
