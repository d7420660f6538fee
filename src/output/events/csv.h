/* Events as rows of one shape; docs/timeline.md explains the columns. */
#pragma once

#include "output/encode/writer.h"
#include "output/fields.h"
#include "pipeline/pipeline.h"

struct events_csv {
	struct consumer consumer;
	struct writer *writer;
	struct field_writer fields;
	struct buffer details;
	struct buffer label;
};

/* Writes the heading, and subscribes to the pipeline. */
void events_csv_begin(struct events_csv *csv, struct pipeline *pipeline, struct writer *writer);
void events_csv_end(struct events_csv *csv);
