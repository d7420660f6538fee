/* Converts the readings of every clock that a snapshot links to those of the trace's own. */
#pragma once

#include "source/source.h"

enum {
	CLOCK_ID_REALTIME = 1,
	CLOCK_ID_MONOTONIC = 3,
	CLOCK_ID_MONOTONIC_RAW = 5,
	CLOCK_ID_BOOTTIME = 6,
};

/* One whose id means something only within its sequence. */
struct private_clock {
	uint32_t id;
	bool incremental;
	uint64_t unit_ns;
	uint64_t last; /* reading */
	uint64_t offset_ns;
};

struct trace_clocks *trace_clocks_new(void);
void trace_clocks_free(struct trace_clocks *clocks);

/* `own` is the stb_ds array of the sequence's clocks. Returns the time, or TIME_UNKNOWN. */
int64_t trace_clocks_link(struct trace_clocks *clocks, struct text snapshot,
			  struct private_clock **own);
/* TIME_UNKNOWN if the clock is not linked. An `id` of 0 is the default clock. */
int64_t trace_clocks_convert(struct trace_clocks *clocks, uint32_t id, uint64_t reading,
			     struct private_clock *own);

const char *trace_clocks_name(const struct trace_clocks *clocks);
/* Fills in what the snapshots say of other clocks. */
void trace_clocks_describe(struct trace_clocks *clocks, struct provenance *provenance);
