/* What one timeline's threads, CPUs and disks did lately, in bounded memory. Start from { 0 }. */
#pragma once

#include "timeline/event.h"

#define LOOKBACK_MAX_AGE_NS (20 * NS_PER_S)

/* With more, the longest records are cut first, so that a busy bystander costs only its own. */
enum { LOOKBACK_MAX_SEGMENTS = 114688 };
enum { RECENT_PASTS = 256 };

struct range {
	int64_t begin_ns;
	int64_t end_ns;
};

static inline int64_t range_length(struct range range)
{
	return MAX(range.end_ns - range.begin_ns, 0);
}

static inline struct range range_within(struct range range, struct range limits)
{
	return (struct range){ MAX(range.begin_ns, limits.begin_ns),
			       MIN(range.end_ns, limits.end_ns) };
}

struct segment {
	struct range time;
	uint8_t state; /* an enum thread_state */
	bool goes_on;
	bool awaits_fence;
	bool ends_with_frame;
	int16_t priority;
	int16_t cpu; /* that it ran on, or is known to have waited for; otherwise -1 */
	int32_t tid; /* the waker, the CPU's thread, or who asked the disk; or PID_UNKNOWN */
	union {
		struct interrupt_time interrupts;
		struct quota quota;
		struct {
			const struct stack *stack; /* also of a sample */
			struct completion completion;
			bool woken;
			enum irq_context context;
		};
		struct {
			struct transfer transfer;
			const char *name; /* of the thread, or of the element that it was in */
		};
	};
};

enum past_kind { PAST_THREAD, PAST_CPU, PAST_SAMPLES, PAST_TRANSFERS, PAST_ELEMENTS };

/* One record, in order of time. A thread's outlasts the thread, for the sake of its last frames. */
struct past {
	struct owner identity; /* of a thread */
	uint64_t serial;
	struct range life; /* as far as it was seen */
	bool ended;
	struct segment *segments; /* stb_ds array */
	size_t sought; /* where the last search ended: only a hint, which readers change */
};

struct past_entry {
	uint64_t key;
	struct past *value;
};

struct lookback {
	bool on; /* from the first frame, as it has no other use */
	unsigned evidence;
	struct past_entry *pasts;
	struct past_entry recent[RECENT_PASTS]; /* in front of that map, which is slower */
	struct past **by_thread_id, **by_cpu_id;
	size_t added_count; /* since old ones were last dropped */
	int64_t now_ns;
};

/* Takes threads' intervals, stacks, transfers and spans. */
void lookback_add(struct lookback *lookback, const struct event *event);
void lookback_free(struct lookback *lookback);

/* `id` is a thread's id or a CPU's number, and 0 for transfers. NULL if nothing is known. */
const struct past *lookback_find(const struct lookback *lookback, enum past_kind kind, int64_t id);
struct owner lookback_thread(const struct lookback *lookback, int64_t tid);
struct thread_time lookback_thread_time(const struct lookback *lookback, int64_t tid,
					struct range range);

/* Each thread in turn, from a position of 0; NULL after the last. */
const struct past *lookback_next_thread(const struct lookback *lookback, size_t *position);

static inline bool past_is_short_lived(const struct past *thread)
{
	return thread->ended && range_length(thread->life) < NS_PER_S;
}

/* The first segment that ends after that time, or the end of the record. */
const struct segment *past_seek(const struct past *past, int64_t time_ns);

/* Points `item` at each segment that reaches into the range. `past` may be NULL. */
#define past_each(item, past, range)                                                               \
	for (const struct segment *(item) = (past) ? past_seek(past, (range).begin_ns) : NULL;     \
	     (item) && (item) < (past)->segments + arrlen((past)->segments) &&                     \
	     (item)->time.begin_ns < (range).end_ns;                                               \
	     (item)++)
