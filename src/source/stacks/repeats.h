/*
 * The stacks that a packet already holds, by what the kernel gave for each. Threads sleep in the
 * same few places, so most stacks need not be looked up again. Start from { 0 }.
 */
#pragma once

#include "base/buffer.h"
#include "source/stacks/perf_record.h"

struct process;

struct repeat {
	struct sample_key {
		const struct process *process;
		uint64_t address;
		uint64_t link;
		uint64_t abi;
		uint16_t misc;
	} key;
	uint64_t era;
	uint32_t callchain_at; /* in `callchains` */
	uint32_t callchain_size;
	size_t written_at; /* where the packet has its frames; 0 until the caller says */
};

struct repeats {
	struct repeat *slots;
	struct buffer callchains;
	uint64_t era;
};

void repeats_free(struct repeats *repeats);
/* For a new packet, and whenever an address may have changed its meaning. */
void repeats_forget(struct repeats *repeats);
/* Adds the sample's stack if it is new. Valid until the next call. */
struct repeat *repeats_find(struct repeats *repeats, const struct process *process,
			    const struct perf_record *sample);
