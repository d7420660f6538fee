/* Hands each packet of a Perfetto trace to the part that knows its payload. */
#pragma once

#include "source/perfetto/reader.h"

/* A file is this field, repeated. */
enum { TRACE_PACKET = 1 };

#define MAX_PACKET_SIZE (64 * MIB)

void perfetto_reader_open(struct perfetto_reader *reader, struct translation *translation);
void perfetto_reader_close(struct perfetto_reader *reader);

/* Whether it parses, and has a payload or a sequence that this importer knows of. */
bool packet_is_plausible(struct text packet);
void packet_read(struct perfetto_reader *reader, struct text packet);
/* Packets are missing here. */
void packets_interrupt(struct perfetto_reader *reader);
