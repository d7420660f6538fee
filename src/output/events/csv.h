/* Events as rows of one shape; docs/timeline.md explains the columns. */
#pragma once

#include "output/encode/writer.h"
#include "output/marks.h"
#include "pipeline/pipeline.h"

struct events_csv {
	struct consumer consumer;
	struct writer *writer;
	struct buffer details;
};

/* Writes the heading, and subscribes to the pipeline. */
void events_csv_begin(struct events_csv *csv, struct pipeline *pipeline, struct writer *writer);
void events_csv_end(struct events_csv *csv);
