/* What GPU drivers, such as Mesa's, write: their counters, and the stages of their work. */
#pragma once

#include "source/perfetto/reader.h"

void gpu_intern(struct perfetto_reader *reader, struct text data);
void gpu_read_counters(struct perfetto_reader *reader, struct text event);
void gpu_read_stage(struct perfetto_reader *reader, struct text event);
