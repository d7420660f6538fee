/* Sums a pipeline's events up into reports, in memory that does not grow with their number. */
#pragma once

#include "analysis/report.h"
#include "pipeline/pipeline.h"

struct analysis;

/*
 * Subscribes to the pipeline. A frame is late when it lies ready for longer than `deadline_ns`;
 * with 0, for longer than its stream's period.
 */
struct analysis *analysis_new(struct pipeline *pipeline, int64_t deadline_ns);
/* A cheaper one, of only these kinds of event. Without EVENT_THREAD, no cause is known. */
struct analysis *analysis_of_kinds(struct pipeline *pipeline, int64_t deadline_ns, unsigned kinds);
void analysis_free(struct analysis *analysis);

/* The period so far. Call pipeline_flush() or pipeline_finish() first. */
struct report *analysis_report(struct analysis *analysis);
/* Begins a new period at the latest time seen. */
void analysis_restart(struct analysis *analysis);
