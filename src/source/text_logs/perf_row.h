/* One line of `perf stat -x` or `perf stat -j`. */
#pragma once

#include "base/arena.h"
#include "timeline/clock.h"

#define PERF_STAT_DAMAGE "lines that are cut or damaged"
#define PERF_STAT_SECOND_RUN                                                                       \
	"the time starts again, so this is a second run; give each run a file of its own"
#define PERF_STAT_NO_ROW "holds no row of perf stat with a count and its event"

struct perf_row {
	int64_t time_ns;       /* the interval's end; TIME_UNKNOWN for a whole run */
	const char *place_key; /* "core", "thread" or "cpus"; NULL if the row covers everything */
	struct text place;
	struct text cgroup;
	struct text event; /* empty in a row that only adds a metric */
	struct text value; /* a number, or why there is none */
	struct text unit;
	double running_ns; /* NAN if the row does not say */
	double percent_running;
	struct text metric_value;
	struct text metric_unit; /* "KB  imx8mp_ddr_read.all" */
};

enum perf_line { PERF_OTHER, PERF_ROW, PERF_DECIMAL_COMMA, PERF_ROUNDED, PERF_DAMAGED };

/* TIME_UNKNOWN if no run has so many seconds. */
int64_t perf_row_time(double seconds);
/* The row's text lies in the line or in the arena. */
enum perf_line perf_row_parse(struct text line, struct perf_row *row, struct arena *arena);
