/* The counters that items give, and the links between queue inserts and their completions. */
#pragma once

#include "source/ttrace/order.h"
#include "timeline/outlet.h"

enum ttrace_counter {
	/* Counted for each process. */
	TALLY_KICKS,
	TALLY_FAILED_KICKS,
	TALLY_SCENES,
	TALLY_TRANSFERS,
	TALLY_FLIPS,
	TALLY_COUNT,

	COUNTER_CORE_CLOCK = TALLY_COUNT,
	COUNTER_OUTSTANDING,
	COUNTER_QUEUE_LATENCY,
	TTRACE_COUNTER_COUNT,
};

extern const struct series ttrace_counters[TTRACE_COUNTER_COUNT];

/* Counts over the time for which one process's ring is known. Start from { 0 }. */
struct tallies {
	const struct series *series[TALLY_COUNT];
	uint32_t counts[TALLY_COUNT];
	int64_t since_ns[TALLY_COUNT];
	int64_t counted_ns; /* the jiffy that the counts belong to */
};

void tallies_begin(struct tallies *tallies, int64_t time_ns);
void tallies_count(struct tallies *tallies, const struct outlet *outlet, enum ttrace_counter tally,
		   const struct entry *entry);
void tallies_emit(struct tallies *tallies, const struct outlet *outlet, int64_t time_ns);

/* What is known of the driver's sync objects. Start from { 0 }. */
struct syncs {
	struct {
		uint32_t key;
		const struct series *value;
	} * series;
	struct awaited {
		struct sync_point {
			uint32_t sync;
			uint32_t writes; /* or else reads */
			uint32_t count;
		} key;
		uint64_t flow;
		int64_t inserted_ns;
	} * awaited;
};

void syncs_free(struct syncs *syncs);
void syncs_forget_inserts(struct syncs *syncs);
/* Each takes an entry of TYPE_SYNC. */
void syncs_sample(struct syncs *syncs, const struct outlet *outlet, const struct entry *entry);
void syncs_insert(struct syncs *syncs, const struct outlet *outlet, const struct entry *entry,
		  bool flip, uint64_t flow);
/* The insert that this completes; its flow is 0 if it was not seen. */
struct awaited syncs_complete(struct syncs *syncs, const struct entry *entry, bool writes);
