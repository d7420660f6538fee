/* Turns the readings of one gauge's files into samples. */
#pragma once

#include "source/files/meter_state.h"

/* Emits what the fresh readings say. */
void meter_update(struct meter *meter, int64_t time_ns);
/* A report's period ends, so the readings that a rest has cost must be accounted for. */
void meter_flush(struct meter *meter);
/* Readings are missing here. */
void meter_interrupt(struct meter *meter);
void meter_free(struct meter *meter);
