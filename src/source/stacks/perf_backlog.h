/* The perf records of all CPUs that wait to be converted, in order of time. Start from { 0 }. */
#pragma once

#include "base/buffer.h"
#include "source/stacks/perf_record.h"

enum backlog_kind {
	BACKLOG_RECORD,
	BACKLOG_BLOCKED, /* a sample that was taken at a switch, not by the timer */
	/* A CPU's records are missing from here on. */
	BACKLOG_STACKS_GAP,
	BACKLOG_MAPPINGS_GAP,
};

struct backlog_item {
	enum backlog_kind kind;
	uint32_t cpu;
	int64_t time_ns;
	int64_t until_ns; /* of a gap */
	uint32_t offset;  /* of a record's bytes */
	uint32_t size;
};

struct perf_backlog {
	struct backlog_item *items;
	size_t done; /* how many of them have been converted */
	size_t sorted;
	struct buffer bytes;
	struct buffer spare;
};

void perf_backlog_free(struct perf_backlog *backlog);
/* Copies a run of records, which a ring may have cut in two. The copy lasts until the next call. */
struct text perf_backlog_store(struct perf_backlog *backlog, struct text first, struct text second);
/* `record` lies in what was last stored, or is empty for a gap. */
void perf_backlog_add(struct perf_backlog *backlog, struct backlog_item item, struct text record);
/* After adding. */
void perf_backlog_sort(struct perf_backlog *backlog);
/* Frees the room of those that are done, once that is worth moving the others. */
void perf_backlog_compact(struct perf_backlog *backlog);

static inline struct text perf_backlog_bytes(const struct perf_backlog *backlog,
					     const struct backlog_item *item)
{
	return (struct text){ backlog->bytes.data + item->offset, item->size };
}
