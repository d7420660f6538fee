/* The records of a perf ring, which perf.data holds too. No length in them is trusted. */
#pragma once

#include <linux/perf_event.h>

#include "base/bytes.h"

/* What the event asked for, from its perf_event_attr. It must have set sample_id_all. */
struct perf_layout {
	uint64_t sample_type;
	uint64_t user_registers;
};

struct perf_sample {
	struct text callchain; /* u64 addresses, the innermost first, and PERF_CONTEXT_ marks */
	uint64_t abi;	       /* of the registers: PERF_SAMPLE_REGS_ABI_ */
	struct text registers; /* a u64 for each that was asked for */
};

struct perf_mapping {
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	uint32_t major;
	uint32_t minor;
	uint64_t inode;
	struct text path;
};

/* It borrows from the bytes that it was read from. */
struct perf_record {
	uint32_t type; /* PERF_RECORD_ */
	uint16_t misc;
	uint64_t id; /* of the event */
	uint64_t time_ns;
	uint32_t cpu;
	/* The thread that it is about. -1 once that has ended, and 0 for the idle task. */
	int32_t pid;
	int32_t tid;
	union {
		struct perf_sample sample;
		struct perf_mapping mapping; /* MMAP2 */
		struct text name;	     /* COMM */
		uint64_t lost;
		/* The parent of a FORK, or the other side of a SWITCH_CPU_WIDE. */
		struct {
			int32_t pid;
			int32_t tid;
		} other;
	};
};

/* Takes one record's bytes from the front. Returns false if no whole one is there. */
bool perf_record_take(struct text *records, struct text *bytes);
/* Returns false if it is damaged, or a sample has fields that are not known here. */
bool perf_record_read(const struct perf_layout *layout, struct text bytes,
		      struct perf_record *record);
