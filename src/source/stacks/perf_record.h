/* The records of a perf ring, which perf.data holds too. No length in them is trusted. */
#pragma once

#include <linux/perf_event.h>

#include "base/bytes.h"

#define PERF_CPU_UNKNOWN UINT32_MAX
#define PERF_ARM64_LINK_REGISTER (UINT64_C(1) << 30)

/* What the event asked for, from its perf_event_attr. */
struct perf_layout {
	uint64_t sample_type;
	uint64_t user_registers;
	uint64_t read_format;
	uint64_t branch_sample_type;
	bool lacks_trailers; /* it did not set sample_id_all */
};

struct perf_sample {
	bool has_address;
	uint64_t address;
	uint64_t period;
	struct text counts;    /* for perf_take_count() */
	struct text callchain; /* u64 addresses, the innermost first, and PERF_CONTEXT_ marks */
	struct text raw;       /* a tracepoint's fields */
	uint64_t abi;	       /* of the registers: PERF_SAMPLE_REGS_ABI_ */
	uint64_t link;	       /* arm64's link register, or 0 */
	size_t unread;	       /* bytes that follow all this, such as a copy of the stack */
};

struct perf_mapping {
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	uint32_t major;
	uint32_t minor;
	uint64_t inode;
	uint32_t protection;
	struct text path;
	struct text build_id; /* if the record has it, in place of the device and the inode */
};

/* It borrows from the bytes that it was read from. */
struct perf_record {
	uint32_t type; /* PERF_RECORD_ */
	uint16_t misc;
	uint64_t id; /* of the event */
	uint64_t time_ns;
	uint32_t cpu; /* or PERF_CPU_UNKNOWN */
	/* The thread that it is about. -1 once that has ended, and 0 for the idle task. */
	int32_t pid;
	int32_t tid;
	union {
		struct perf_sample sample;
		struct perf_mapping mapping; /* MMAP and MMAP2 */
		struct text name;	     /* COMM */
		uint64_t lost;
		/* The parent of a FORK, or the other side of a SWITCH_CPU_WIDE. */
		struct {
			int32_t pid;
			int32_t tid;
		} other;
	};
};

/* A sample's stack, in the kernel or in user space. */
struct perf_calls {
	bool present;
	bool walked;	     /* the callchain has this part */
	uint64_t address;    /* the innermost */
	struct text callers; /* u64 return addresses */
};

/* Takes one record's bytes from the front. Returns false if no whole one is there. */
bool perf_record_take(struct text *records, struct text *bytes);
/* Returns false if it is damaged. */
bool perf_record_read(const struct perf_layout *layout, struct text bytes,
		      struct perf_record *record);
/* Takes the next of a sample's counts, with the id of its event. */
bool perf_take_count(const struct perf_layout *layout, struct text *counts, uint64_t *id,
		     uint64_t *count);
void perf_sample_calls(const struct perf_record *record, struct perf_calls *kernel,
		       struct perf_calls *user);
