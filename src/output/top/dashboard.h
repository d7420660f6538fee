/* What `top` shows: a run of reports, arranged by engine, with a history for each row. */
#pragma once

#include "analysis/report.h"

enum panel {
	PANEL_ENGINES,
	PANEL_TRAFFIC,
	PANEL_STREAMS,
	PANEL_HEAT,
	PANEL_THROTTLE,
	PANEL_POWER,
	PANEL_MEMORY,
	PANEL_THREADS,
	PANEL_SPANS,
	PANEL_PROCESSES,
	PANEL_OTHERS,
	PANEL_COUNT,
};

enum { HISTORY_LENGTH = 128 };

/* What a row keeps from one period to the next. */
struct trend {
	float values[HISTORY_LENGTH]; /* the latest last */
	size_t count;
	uint64_t period; /* the last in which its row was there */
};

/* Values are NAN when unknown. */
struct row {
	const char *key;
	const char *name;
	const struct series *series; /* the first behind it; NULL if it is not a counter's */
	double value;
	const char *unit;
	double peak; /* or 0 */
	bool estimated;
	bool aggregate;
	const struct trend *history;

	/* Engines. */
	const char *engine_class; /* or NULL */
	struct row *cores;	  /* whose mean this is */
	struct row *queues;
	bool has_clock;
	double clock_hz;
	double task_rate;
	double task_run_ns;
	/* Traffic. */
	double read;
	double written;
	bool partial; /* one of the two is unknown, so the value is a lower bound */
	/* Streams; the counts are since the start. */
	uint64_t dropped;
	bool uncounted; /* more may have been dropped */
	uint64_t late;
	double latency_ns;
	/* Spans. */
	double mean_ns;
	double max_ns;
	/* Threads and processes. */
	int64_t pid;
	double runnable_percent;
	const char *engine;
	double memory;
};

struct remark {
	char *subject;
	char *text;
	char *more; /* for the page of reasons; or NULL */
	uint64_t count;
};

/* Start from { 0 }. Lists are stb_ds arrays. Series and names stay the pipeline's. */
struct dashboard {
	uint64_t periods;
	int64_t time_ns;
	/* Of the latest period. */
	struct row *rows[PANEL_COUNT];
	struct remark *unknown; /* the rows that share each reason, and their number */
	struct remark *notes;
	struct arena arena;

	/* Since the start; of findings, the latest few. */
	struct remark *losses;
	struct remark *findings;
	struct remark cause; /* the latest finding with one; till then, its text is NULL */
	struct stream_totals {
		uint64_t dropped;
		bool uncounted;
		uint64_t late;
	} * streams;
	struct {
		char *key;
		struct trend *value;
	} * histories;
};

void dashboard_free(struct dashboard *dashboard);
void dashboard_update(struct dashboard *dashboard, const struct report *report);
/* Takes only the losses, drops and findings of a short period, and says whether it had any. */
bool dashboard_tally(struct dashboard *dashboard, const struct report *report);

/* For dashboard_update(): fills the empty `rows`, all but what they keep over time. */
void dashboard_arrange(struct dashboard *dashboard, const struct report *report);
