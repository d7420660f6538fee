/* The kernel events that Perfetto stores under numbers of its own, and not under their names. */
#pragma once

#include <stdint.h>

enum {
	FTRACE_SCHED_SWITCH = 4,
	FTRACE_CPU_FREQUENCY = 11,
	FTRACE_SCHED_WAKING = 20,
	FTRACE_GENERIC = 327,
	FTRACE_GPU_FREQUENCY = 332,
	FTRACE_THERMAL_TEMPERATURE = 341,
	FTRACE_DEVFREQ_FREQUENCY = 541,
};

struct ftrace_schema {
	uint32_t number;
	const char *name;
	const char *system; /* NULL for one that is known only by name */
	/* By their numbers, from 1. A * marks an address, an @ a kernel symbol, and - a gap. */
	const char *fields;
};

/* NULL if it is not listed. */
const struct ftrace_schema *ftrace_schema_of(uint32_t number);
