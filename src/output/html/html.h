/* A report and its timeline as one self-contained page, made from the files of web/. */
#pragma once

#include "analysis/report.h"
#include "output/encode/writer.h"
#include "pipeline/pipeline.h"

struct html;

/* Subscribes to a second pass over the inputs from which the report was made. It needs slices. */
struct html *html_new(const struct report *report, struct pipeline *pipeline);
/* Once, after the pipeline's last event. */
void html_write(struct html *html, struct writer *writer);
void html_free(struct html *html);
