/*
 * What the analyses found, as outputs show it; docs/json.md explains each figure. Lists are stb_ds
 * arrays. An unknown figure is NAN, and an unknown time TIME_UNKNOWN. Names and subjects belong to
 * the pipeline.
 */
#pragma once

#include <math.h>

#include "base/arena.h"
#include "timeline/event.h"

/* Unknown only if both figures are. */
static inline double sum_of_known(double a, double b)
{
	return isnan(a) ? b : isnan(b) ? a : a + b;
}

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
	uint64_t held_up; /* those that were submitted before the other's had ended */
};

struct report_engine {
	const struct engine *engine;
	uint64_t tasks;
	uint64_t completed;
	uint64_t submit_only;
	double busy_ns;
	double room_ns; /* the period, times the engine's units */
	double busy_percent;
	bool inferred;		  /* the begin or end of a task that was timed */
	struct stats wait;	  /* from submit to begin, which is the sum of ... */
	struct stats fence_wait;  /* ... the wait for other tasks */
	struct stats engine_wait; /* ... and that for the engine */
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
	/* Between the queues of one device. Every client passes it, several times a frame. */
	bool internal;
	uint64_t count;
	double period_ns;
	struct stats latency; /* from the first stage's submit to the last one's end */
};

struct report_span {
	const char *name;
	const char *source;
	int64_t pid;
	const char *process;
	bool on_track; /* of its process, and so not the work of one thread */
	uint64_t count;
	uint64_t truncated; /* of `count`; these are not in `run` */
	double total_ns;    /* of those that are */
	bool recursive;	    /* some lie inside others, so that `total_ns` counts time twice */
	struct stats run;
};

struct report_counter {
	const struct series *series;
	double coverage; /* the share of the time for which it was observed */
	bool estimated;
	const char *reason; /* why it is unknown, or NULL */
	int64_t life_ns;    /* the part of the period in which it had samples */
	bool in_load;	    /* it is a source of one of the report's loads ... */
	bool summed_up;	    /* ... which says all that people need of it */
	/* amounts */
	double total;
	double rate;
	double ci95; /* on an estimate's total, or on the mean of a level or distribution */
	/* levels and distributions */
	double last;
	double min;
	double mean;
	double max;
	double busy_ns; /* that a load stands for, over its life */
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

/* A queue's, a core's or a process's part in a load. */
struct report_share {
	const char *name;
	int64_t pid;
	double percent;
	bool estimated;
	double busy_ns;
	double memory;	/* the most that a process held */
	bool has_clock; /* a core */
	double clock_hz;
	const struct report_engine *tasks; /* of a queue; or NULL */
};

/* One piece of hardware, with the best figures that any source gave for it. */
struct report_load {
	const char *name; /* with its device, if it has namesakes */
	const char *engine_class;
	double percent;
	double max_percent; /* of its samples */
	double busy_ns;
	bool estimated;
	double coverage;
	const char *method;
	const struct report_counter *counter; /* that gave the load, or a part of it; or NULL */
	const struct report_engine *tasks;    /* all its queues' together; or NULL */
	const struct report_counter *clock;   /* of its fastest core; or NULL */
	double memory;
	bool memory_estimated;
	struct report_share *queues;
	struct report_share *cores;
	struct report_share *processes; /* busiest first */
};

/* An engine's memory traffic, in bytes per second. */
struct report_master {
	const char *name;
	bool all; /* every master together */
	double read;
	double written;
	double total;
	double ci95; /* on an estimate's total */
	bool estimated;
	bool reads_watched;
	bool writes_watched;
};

static inline bool master_is_whole(const struct report_master *master)
{
	return master->reads_watched && master->writes_watched;
}

/* Of the incidents that have one cause, the one that tells it best. */
struct worst_chain {
	struct chain chain;
	double weight;
};

/* What one gap, stall or late frame keeps of its own chain. */
struct blame {
	uint32_t chain;	     /* an index of its stream's chains */
	float frames;	     /* 0 unless the stream was overloaded */
	int64_t duration_ns; /* of the cause */
	int64_t begin_ns;    /* of the time that it explains */
	int64_t end_ns;
	int64_t healthy_ns; /* when a healthy frame came; or TIME_UNKNOWN */
	/* Of its stream's links. The count is 0 past their limit. */
	uint32_t first_link;
	uint32_t link_count;
};

struct report_late_frame {
	uint32_t sequence;
	int64_t time_ns;
	int64_t latency_ns;
	struct owner owner;
	struct thread_time owner_time;
	struct blame blame;
};

struct report_gap {
	uint32_t after_sequence;
	uint32_t missing;
	int64_t time_ns;
	enum gap_evidence detected_by;
	struct cause cause;
	struct blame blame;
};

struct report_stall {
	int64_t time_ns;
	int64_t length_ns;
	bool over;
	struct cause cause;
	struct blame blame;
};

struct rate_change {
	int64_t time_ns;
	double from_period_ns;
	double to_period_ns;
};

/* Frames of one sort. */
struct report_tally {
	uint64_t count;
	int64_t first_ns;
	int64_t last_ns;
};

struct report_frame_stream {
	const struct frame_stream *stream;
	uint64_t frames;
	uint64_t on_beat;	   /* of those, the ones that came while it kept a steady one */
	uint64_t dropped;	   /* those that could be counted: see stream_dropped() */
	uint64_t dropped_upstream; /* a display's further flips, which another stream has counted */
	struct report_tally upstream_gaps;
	uint64_t dropped_by_cause[LINK_KINDS];
	/* Frames before which an unknown number is missing, by the reason. */
	struct report_tally uncounted[CONTINUITIES];
	bool gaps_in_doubt;
	struct report_tally flagged;
	struct report_tally cut_short;
	double fps; /* as received */
	double fps_ci95;
	double period_ns; /* as the device ran */
	struct stats latency;
	/* The counts are whole; the lists stop at a limit. */
	uint64_t late_count;
	uint64_t gap_count;
	uint64_t stall_count;
	uint64_t rate_change_count;
	struct report_late_frame *late;
	struct report_gap *gaps;
	struct report_stall *stalls;
	struct rate_change *rate_changes;
	struct worst_chain *late_chains, *gap_chains, *stall_chains;
	struct link *links; /* the incidents' own chains, end to end */
};

/* NAN if more may be missing than could be counted. */
static inline double stream_dropped(const struct report_frame_stream *stream)
{
	for (size_t i = 0; i < CONTINUITIES; i++)
		if (stream->uncounted[i].count)
			return NAN;
	return stream->stall_count || stream->gaps_in_doubt ? NAN : (double)stream->dropped;
}

static inline uint64_t stream_damaged(const struct report_frame_stream *stream)
{
	return stream->flagged.count + stream->cut_short.count;
}

/* A display "missed 3 flips" where the others "dropped 3 frames". */
struct stream_words {
	const char *frame;
	const char *delivered;
	const char *dropped;
};

static inline struct stream_words stream_words(const struct frame_stream *stream)
{
	return stream_is_display(stream) ? (struct stream_words){ "flip", "made", "missed" }
					 : (struct stream_words){ "frame", "delivered", "dropped" };
}

/* In Hz; NAN for all but displays. */
static inline double stream_refresh_rate(const struct frame_stream *stream)
{
	return stream->refresh_ns ? NS_PER_S / stream->refresh_ns : NAN;
}

static inline bool stream_is_stalled(const struct report_frame_stream *stream)
{
	return arrlen(stream->stalls) && !arrlast(stream->stalls).over;
}

/* The four parts add up to the time for which the thread was in the trace. */
struct report_thread {
	struct owner identity;
	const struct timeline *timeline;
	int64_t running_ns;
	int64_t runnable_ns;
	int64_t sleeping_ns;
	int64_t unknown_ns;
	int64_t period_ns; /* of the report, as far as the scheduler's events cover it */
};

/* In percent of one CPU. */
static inline double thread_load(const struct report_thread *thread)
{
	return thread->period_ns ? 100.0 * thread->running_ns / thread->period_ns : NAN;
}

struct report_cpu {
	uint32_t number;
	const struct timeline *timeline;
	int64_t running_ns;
	int64_t idle_ns;
};

/* Samples, and how much of their event they stand for. */
struct sampled {
	uint64_t samples;
	uint64_t weight;
};

struct report_function {
	const struct function *function;
	struct sampled self;  /* taken in it */
	struct sampled total; /* taken in it, or in what it called */
};

/* The samples of one object, or of one thread under one name. */
struct report_part {
	struct owner owner; /* only a name for an object, and for threads past the limit */
	struct sampled sampled;
};

/* The samples of one event. Its lists have the heaviest first. */
struct report_profile {
	const struct sampled_event *event;
	struct sampled all;
	struct report_function *functions;
	struct report_part *objects;
	struct report_part *threads;
	struct report_part *thread_names; /* the threads of each name together */
};

struct evidence {
	const char *name;
	double value;
	const char *unit;
};

/* A time in which a stream lost or spoilt frames. */
struct harm {
	const struct frame_stream *stream;
	int64_t begin_ns;
	int64_t end_ns;
	bool for_want_of_buffers;
};

/* One of the gaps, stalls or late frames that a finding tells of. */
struct instance {
	const struct report_frame_stream *stream;
	int64_t time_ns; /* at which its mark on a timeline begins */
	struct blame blame;
};

struct finding {
	const char *kind;
	const char *text; /* the answer; the remarks go on from it */
	int64_t time_ns;
	struct evidence *evidence;
	struct link *chain; /* of the worst instance; its last link is the cause */
	int64_t chain_begin_ns, chain_end_ns;
	const struct timeline *chain_timeline;
	struct harm *harms;
	struct instance *instances;
	const struct series *series; /* that it is about; or NULL */
	const char **remarks;	     /* sentences on what else went on */
	const char *advice;	     /* what to try; or NULL */
};

/* NULL for a finding that has none. */
static inline const struct link *finding_cause(const struct finding *finding)
{
	return arrlen(finding->chain) ? &arrlast(finding->chain) : NULL;
}

/* The instance whose chain the finding tells; NULL if it has none, or that one is not listed. */
static inline const struct instance *finding_told_instance(const struct finding *finding)
{
	array_each(instance, finding->instances)
		if (instance->blame.begin_ns == finding->chain_begin_ns &&
		    instance->blame.end_ns == finding->chain_end_ns)
			return instance;
	return NULL;
}

/* What limited a busy engine. */
struct report_bound {
	const char *engine;
	const char **limits; /* "fragment", "texture": from the top down */
	const char *text;
	const char *advice; /* what to try; or NULL */
	struct evidence *evidence;
};

static inline void report_bound_free(struct report_bound *bound)
{
	arrfree(bound->limits);
	arrfree(bound->evidence);
}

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

/* A kind of event that an input held. */
struct report_kind {
	const char *input;
	const char *name;
	uint64_t count;
	bool used;
};

struct report {
	const char *clock;
	int64_t start_ns; /* on that clock; every other time counts from it */
	int64_t from_ns;  /* where the reported period begins */
	int64_t duration_ns;
	int64_t deadline_ns; /* as given; 0 if each stream's period serves */
	uint64_t instants;   /* that programs marked */
	bool filtered;	     /* by time or by process */
	struct report_input *inputs;
	struct report_kind *kinds; /* commonest first */
	struct report_load *loads;
	struct report_engine *engines;
	struct report_engine *wholes; /* engines that are `part_of` one device, taken together */
	struct report_path *paths;
	struct report_span *spans;
	struct report_counter *counters;
	struct report_master *masters; /* heaviest first; the one for all comes last */
	struct report_frame_stream *frame_streams;
	struct report_thread *threads; /* busiest first */
	struct report_cpu *cpus;
	struct report_profile *profiles; /* the main one first */
	struct finding *findings;	 /* gravest first */
	struct report_bound *bounds;
	struct report_loss *losses;
	struct report_note *notes;
	struct arena arena;
};

static inline bool report_is_empty(const struct report *report)
{
	return !report->frame_streams && !report->threads && !report->engines && !report->spans &&
	       !report->counters && !report->profiles && !report->findings && !report->instants;
}

void report_frame_stream_free(struct report_frame_stream *stream);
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
void finding_add_remark(struct report *report, struct finding *finding, const char *format, ...)
	PRINTF_LIKE(3);
