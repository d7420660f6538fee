#include "analysis/thread_history.h"

enum { MAX_THREADS = 64, MAX_INTERVALS = 8192 };

struct past_interval {
	int64_t begin_ns;
	int64_t end_ns;
	enum thread_state state;
	bool awaits_fence;
};

/* It outlasts the thread, whose last frames may be explained only after its end. */
struct thread_past {
	const struct timeline *timeline;
	int64_t tid;
	struct past_interval *intervals; /* in order, and never empty */
};

static struct thread_past *find(const struct thread_history *history,
				const struct timeline *timeline, int64_t tid)
{
	array_each(past, history->threads)
		if (past->tid == tid && past->timeline == timeline)
			return past;
	return NULL;
}

static struct thread_past *vacant(struct thread_history *history)
{
	struct thread_past *stalest = history->threads;

	if (arrlen(history->threads) < MAX_THREADS)
		return arraddnptr(history->threads, 1);
	array_each(past, history->threads)
		if (arrlast(past->intervals).end_ns < arrlast(stalest->intervals).end_ns)
			stalest = past;
	arrfree(stalest->intervals);
	return stalest;
}

void thread_history_add(struct thread_history *history, const struct event *event)
{
	const struct thread_interval *interval = event->interval;
	struct past_interval added = { interval->begin_ns, event->time_ns, interval->state,
				       interval->awaits_fence };
	struct thread_past *past;

	if (!interval->thread || !interval->thread->handles_frames ||
	    (added.state == THREAD_UNKNOWN && !added.awaits_fence))
		return;
	past = find(history, event->timeline, event->owner.tid);
	if (!past) {
		past = vacant(history);
		*past = (struct thread_past){ event->timeline, event->owner.tid };
	}
	if (arrlen(past->intervals) == MAX_INTERVALS)
		arrdeln(past->intervals, 0, MAX_INTERVALS / 4);
	arrput(past->intervals, added);
}

static int64_t *part_for(struct thread_time *time, const struct past_interval *interval)
{
	if (interval->state == THREAD_RUNNABLE)
		return &time->preempted_ns;
	if (interval->awaits_fence)
		return &time->fence_ns;
	return interval->state == THREAD_RUNNING ? &time->running_ns : &time->sleeping_ns;
}

struct thread_time thread_history_sum(const struct thread_history *history,
				      const struct timeline *timeline, int64_t tid, int64_t from_ns,
				      int64_t to_ns)
{
	const struct thread_past *past = find(history, timeline, tid);
	struct thread_time time = { 0 };

	if (!past || time_between(from_ns, to_ns) == TIME_UNKNOWN)
		return time;
	for (size_t i = arrlenu(past->intervals); i-- && past->intervals[i].end_ns > from_ns;) {
		const struct past_interval *interval = &past->intervals[i];

		*part_for(&time, interval) +=
			MAX(MIN(interval->end_ns, to_ns) - MAX(interval->begin_ns, from_ns), 0);
	}
	return time;
}

void thread_history_free(struct thread_history *history)
{
	array_each(past, history->threads)
		arrfree(past->intervals);
	arrfree(history->threads);
}
