/*
 * A perf.data's tracepoints, as the ring pages that the ftrace source decodes. Start from { 0 }.
 */
#pragma once

#include "source/stacks/perf_data/events.h"
#include "source/stacks/process_table.h"
#include "timeline/packet.h"

struct perf_hits {
	struct buffer layout;
	size_t long_size;
	size_t format_count;
	struct cpu_hits *cpus;
	struct buffer names;	 /* a PAGE_THREADS packet */
	struct buffer processes; /* a PAGE_PROCESSES packet */
	struct buffer watermark;
	size_t size; /* of all pages */
};

void perf_hits_free(struct perf_hits *hits);
/* Makes the layout, and marks the events that have a format. Returns false if it is damaged. */
bool perf_hits_describe(struct perf_hits *hits, struct text tracing_data,
			struct perf_events *events);

/* `thread` is NULL if unknown. */
void perf_hits_add(struct perf_hits *hits, const struct perf_record *sample,
		   struct process_thread *thread);
/* The CPU's next hit comes after a gap. Its page must be empty. */
void perf_hits_lose(struct perf_hits *hits, uint32_t cpu);
/*
 * Adds what has gathered between two watermarks to an stb_ds array. The packets are valid until the
 * next hit.
 */
void perf_hits_take(struct perf_hits *hits, const struct stream *stream, int64_t from_ns,
		    int64_t until_ns, struct packet **packets);
