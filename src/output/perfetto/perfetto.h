/* Streams a pipeline's events as a Perfetto trace; docs/timeline.md lists the tracks. */
#pragma once

#include "output/encode/writer.h"
#include "pipeline/pipeline.h"

struct perfetto;

/* Subscribes to the pipeline. */
struct perfetto *perfetto_begin(struct pipeline *pipeline, struct writer *writer);
/* After the pipeline's last event: writes what was held back, and frees the export. */
void perfetto_end(struct perfetto *self);
