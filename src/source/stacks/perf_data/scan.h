/*
 * Goes through a perf.data's records once. Those that describe the recording are taken in, and the
 * others go to a spool, since the file has each CPU's in turn. Start from { spool }.
 */
#pragma once

#include "base/spool.h"
#include "source/stacks/perf_data/features.h"

/* Records of the tools, not of the kernel. */
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_ROUND_ENDS = 68,
	RECORD_AUXTRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_STAT = 76,
	RECORD_FEATURE = 80,
	RECORD_PACKED = 81,
	RECORD_PACKED_2 = 83,
	RECORD_SIMPLEPERF = 32768,
	RECORD_SIMPLEPERF_KALLSYMS,
	RECORD_SIMPLEPERF_PIECE = RECORD_SIMPLEPERF + 4,
	RECORD_SIMPLEPERF_LAST_PIECE,
	RECORD_SIMPLEPERF_IDS,
	RECORD_SIMPLEPERF_TRACING_DATA = RECORD_SIMPLEPERF + 9,
};

/* What comes out of the spool. A record's bytes follow it. */
struct spooled {
	union {
		uint64_t weight;
		int64_t until_ns; /* of a gap, which has no record */
	};
	union {
		struct {
			uint16_t writer; /* the event whose layout the record has */
			uint16_t event;	 /* another, for a member of the writer's group */
		};
		uint32_t cpu; /* of a gap; or PERF_CPU_UNKNOWN */
	};
} __attribute__((packed));

struct perf_scan {
	struct spool *spool;
	struct perf_events events;
	struct perf_features features;

	/* Of records, by the kernel's types and the tools' first. */
	uint64_t counts[RECORD_PACKED_2 + 1];
	uint64_t stack_copies;
	uint64_t damaged;
	uint64_t lost;	       /* by the rings' own records of it */
	uint64_t lost_samples; /* by perf's sums at the end, which are of the same losses */
	bool marks_preemption;
	bool damaged_features;

	int64_t time_ns;     /* of the last record that had one */
	int64_t end_ns;	     /* the latest of all */
	int64_t *cpu_times;  /* likewise, for each CPU */
	int64_t round_ns[2]; /* the earliest of this round, and of the last; or 0 */
	struct buffer item;
	struct buffer pieces;
};

void perf_scan_free(struct perf_scan *scan);
/* The size of the record that starts here, with at least its header. */
uint32_t perf_scan_size(const char *header);
int perf_scan_put(struct perf_scan *scan, struct text record, struct error *error);
/* The rest of the file is missing, and with it the last records of some CPUs. */
int perf_scan_cut(struct perf_scan *scan, struct error *error);
