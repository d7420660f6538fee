/* The stack samples of traced_perf. */
#pragma once

#include "source/perfetto/reader.h"

/* After the same data's names. */
void samples_intern(struct perfetto_reader *reader, struct text data);
void samples_read_defaults(struct perfetto_reader *reader, struct text packet_defaults);
void samples_read(struct perfetto_reader *reader, struct text sample);
