/*
 * In socscope's own export, a slice's category and arguments say what it was. So its tasks and
 * spans come back as such, and not as slices on tracks of no owner.
 */
#pragma once

#include "source/perfetto/reader.h"

bool starts_own_export(struct text first_packet);
struct own_export *own_export_new(void);
void own_export_free(struct own_export *export);
/* Returns false for a track event that is to be read like any other. */
bool own_export_read(struct perfetto_reader *reader, struct text event);
