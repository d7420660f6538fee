/* The figures that Perfetto's probes poll: power rails, the battery, clocks, heat and memory. */
#pragma once

#include "source/perfetto/reader.h"

void counters_read_rails(struct perfetto_reader *reader, struct text rails);
void counters_read_battery(struct perfetto_reader *reader, struct text battery);
/* Returns whether any of it was used. */
bool counters_read_system(struct perfetto_reader *reader, struct text stats);
