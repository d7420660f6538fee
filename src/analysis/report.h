/*
 * What the analyses found, as outputs show it; docs/json.md explains each figure. Lists are stb_ds
 * arrays. An unknown figure is NAN, and an unknown time TIME_UNKNOWN. Names and subjects belong to
 * the pipeline.
 */
#pragma once

#include <math.h>

#include "base/arena.h"
#include "timeline/event.h"

/* Of durations, in ns. */
struct stats {
	uint64_t count;
	double mean;
	double ci95; /* on the mean */
	double p50;
	double p95;
	double p99;
	double max;
};

struct report_input {
	const char *name;
	const char *source;
	bool aligned;
	int64_t duration_ns;
};

struct report_phase {
	const char *name;
	struct stats run;
};

struct report_process {
	int64_t pid;
	const char *name;
	uint64_t tasks;
	double busy_ns;
};

/* How often an engine's tasks waited for another's. */
struct report_dependency {
	const struct engine *engine; /* NULL for fences whose task was not seen */
	uint64_t tasks;
};

struct report_engine {
	const struct engine *engine;
	uint64_t tasks;
	uint64_t completed;
	uint64_t submit_only;
	double busy_ns;
	double busy_percent;
	struct stats wait;
	struct stats run;
	struct report_phase *phases;
	struct report_process *processes; /* busiest first */
	struct report_dependency *waits_on;
};

/* One engine's part in a path. */
struct report_stage {
	const struct engine *engine;
	struct stats queue; /* from when the task could have run until it did */
	struct stats run;
	uint64_t late;	  /* passes through the path that this stage made late */
	int64_t worst_ns; /* when the worst of those began to run */
};

/* Tasks that waited for each other, each for the one that finished last, on these engines. */
struct report_path {
	struct report_stage *stages;
	const struct engine *limit; /* the stage with the longest mean run, or NULL */
	uint64_t count;
	double period_ns;
	struct stats latency; /* from the first stage's submit to the last one's end */
};

struct report_span {
	const char *name;
	const char *source;
	int64_t pid;
	const char *process;
	uint64_t count;
	uint64_t truncated; /* of `count`; these are not in `run` */
	struct stats run;
};

struct report_counter {
	const struct series *series;
	double coverage; /* the share of the time for which it was observed */
	bool estimated;
	const char *reason; /* why it is unknown, or NULL */
	/* amounts */
	double total;
	double rate;
	double ci95; /* on an estimate's total, or on the mean of a level or distribution */
	/* levels and distributions */
	double last;
	double min;
	double mean;
	double max;
	uint64_t count;
	double variance;
};

static inline bool counter_is_known(const struct report_counter *counter)
{
	return !isnan(counter->total) || !isnan(counter->mean);
}

/* The one figure that stands for a counter: an amount's rate, or else the mean. */
static inline double counter_value(const struct report_counter *counter)
{
	return counter->series->kind == SERIES_AMOUNT ? counter->rate : counter->mean;
}

/* Unknown only because nothing happened in the share of the time for which it was watched. */
static inline bool counter_is_unseen(const struct report_counter *counter)
{
	return counter->series->kind == SERIES_AMOUNT && isnan(counter->total) &&
	       counter->estimated && counter->coverage > 0;
}

struct report_late_frame {
	uint32_t sequence;
	int64_t time_ns;
	int64_t latency_ns;
	struct owner owner;
	struct thread_time owner_time;
};

struct report_frame_stream {
	const struct frame_stream *stream;
	uint64_t frames;
	uint64_t dropped;
	double fps; /* as received */
	double fps_ci95;
	double period_ns; /* as the device ran */
	struct stats latency;
	/* The counts are whole; the lists stop at a limit. */
	uint64_t late_count;
	uint64_t gap_count;
	struct report_late_frame *late;
	struct gap *gaps;
};

struct evidence {
	const char *name;
	double value;
	const char *unit;
};

struct finding {
	const char *kind;
	const char *text;
	int64_t time_ns;
	struct evidence *evidence;
};

struct report_loss {
	const char *source;
	const char *input;
	uint64_t records; /* 0 if unknown */
	const char *reason;
};

struct report_note {
	const char *source;
	const char *text;
};

struct report {
	const char *clock;
	int64_t start_ns; /* on that clock; every other time counts from it */
	int64_t from_ns;  /* where the reported period begins */
	int64_t duration_ns;
	int64_t deadline_ns; /* as given; 0 if each stream's period serves */
	struct report_input *inputs;
	struct report_engine *engines;
	struct report_path *paths;
	struct report_span *spans;
	struct report_counter *counters;
	struct report_frame_stream *frame_streams;
	struct finding *findings; /* gravest first */
	struct report_loss *losses;
	struct report_note *notes;
	struct arena arena;
};

void report_free(struct report *report);

/* For the analyses. A finding's address is valid until the next one is added. */
void report_add_loss(struct report *report, const char *source, uint64_t records,
		     const char *format, ...) PRINTF_LIKE(4);
void report_add_note(struct report *report, const char *source, const char *format, ...)
	PRINTF_LIKE(3);
struct finding *report_add_finding(struct report *report, const char *kind, int64_t time_ns,
				   const char *format, ...) PRINTF_LIKE(4);
void finding_add_evidence(struct finding *finding, const char *name, double value,
			  const char *unit);
