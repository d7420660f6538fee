/*
 * No tracepoint tells of throttling. It shows as a choice that the scheduler would not otherwise
 * make: to idle, to run a thread that ranks lower, or to favour an equal for far too long.
 */
#include "analysis/causes/run_queue.h"

/* A thread may be on its way from another CPU for about this long. */
#define MIN_SLIGHT_NS (2 * NS_PER_MS)
/* A fair scheduler gives an equal no more than a few time slices in a row. */
#define UNFAIR_NS (40 * NS_PER_MS)
#define UNFAIR_IF_SPENT_NS (10 * NS_PER_MS)
#define RECENT_NS (100 * NS_PER_MS)

/* What a CPU did throughout a wait. */
struct survey {
	const struct past *cpu;
	int32_t number;
	int64_t busy_ns;
	int64_t idle_ns;
	int64_t slight_ns; /* for which the scheduler chose to idle, or a thread of a lower class */
	int64_t equal_ns;  /* given to the one thread that had most, if it ranks no higher */
	int32_t equal_tid;
};

int64_t share_out_interrupts(const struct segment *turn, struct range range, struct shares *shares)
{
	struct range part = range_within(turn->time, range);
	struct link link = link_of(LINK_INTERRUPT, NO_OWNER);
	int64_t ns = range_length(part);

	if (!ns || !turn->interrupts.ns)
		return ns;
	link.resource = turn->interrupts.handler;
	link.cpu = turn->cpu;
	ns = (int64_t)(ns * MIN((double)turn->interrupts.ns / range_length(turn->time), 1));
	shares_add(shares, &link, part, ns);
	return range_length(part) - ns;
}

static bool is_slight(const struct segment *wait, const struct segment *turn)
{
	return !turn->tid || (is_real_time(wait->priority) && turn->priority > wait->priority);
}

/* The majority vote of Boyer and Moore, weighted: its lead is a floor for the winner's time. */
static void vote(struct survey *survey, int32_t tid, int64_t ns)
{
	survey->equal_ns += tid == survey->equal_tid ? ns : -ns;
	if (survey->equal_ns < 0) {
		survey->equal_tid = tid;
		survey->equal_ns = -survey->equal_ns;
	}
}

static struct survey survey_of(const struct lookback *lookback, const struct segment *wait,
			       int32_t number)
{
	struct survey survey = { lookback_find(lookback, PAST_CPU, number), number };
	int32_t previous_tid = PID_UNKNOWN;
	bool chosen = false; /* a turn that began earlier is no choice against the thread */

	past_each(turn, survey.cpu, wait->time) {
		int64_t ns = range_length(range_within(turn->time, wait->time));
		int64_t own_ns = MAX(ns - turn->interrupts.ns, 0);

		chosen |= previous_tid == PID_UNKNOWN ? turn->time.begin_ns == wait->time.begin_ns
						      : turn->tid != previous_tid;
		previous_tid = turn->tid;
		*(turn->tid ? &survey.busy_ns : &survey.idle_ns) += own_ns;
		survey.busy_ns += ns - own_ns;
		if (is_slight(wait, turn))
			survey.slight_ns += chosen ? own_ns : 0;
		else if (!is_real_time(wait->priority) && turn->priority >= wait->priority)
			vote(&survey, turn->tid, own_ns);
	}
	return survey;
}

static int32_t last_cpu_before(const struct past *thread, const struct segment *wait)
{
	for (ptrdiff_t back = 1; back <= MIN(wait - thread->segments, 2); back++)
		if (wait[-back].cpu >= 0)
			return wait[-back].cpu;
	return -1;
}

/* In a trace that does not show it, a thread may have been moved to a CPU that was idle. */
static struct survey survey_queue(const struct lookback *lookback, const struct past *thread,
				  const struct segment *wait)
{
	bool has_next = wait < &arrlast(thread->segments);
	bool was_running = wait > thread->segments && wait[-1].cpu >= 0;
	int32_t from = last_cpu_before(thread, wait), to = has_next ? wait[1].cpu : -1;
	struct survey likelier = survey_of(lookback, wait,
					   wait->cpu >= 0	   ? wait->cpu
					   : was_running || to < 0 ? from
								   : to),
		      other;

	if (wait->cpu >= 0 || from == to || from < 0 || to < 0)
		return likelier;
	other = survey_of(lookback, wait, was_running ? to : from);
	return !was_running && other.busy_ns > 2 * likelier.busy_ns ? other : likelier;
}

/* Whether the equal gave way to the thread more than once just before, so does not outweigh it. */
static bool gave_way_before(const struct survey *survey, const struct past *thread,
			    const struct segment *wait)
{
	struct range before = { wait->time.begin_ns - RECENT_NS, wait->time.begin_ns };
	int32_t previous_tid = PID_UNKNOWN;
	size_t count = 0;

	past_each(turn, survey->cpu, before) {
		count += previous_tid == survey->equal_tid && turn->tid == thread->identity.tid;
		previous_tid = turn->tid;
	}
	return count > 1;
}

/* Sets the doubt, and says whether the whole wait is due to a limit. */
static bool is_throttled(const struct survey *survey, const struct past *thread,
			 const struct segment *wait, struct link *link)
{
	int64_t least_ns = MAX(MIN_SLIGHT_NS, range_length(wait->time) / 50);

	if (is_real_time(wait->priority)) {
		link->detail = "the limit on real-time threads";
		return survey->slight_ns >= least_ns;
	}
	if (wait->quota.cgroup) {
		link->resource = wait->quota.cgroup;
		link->detail = wait->quota.limit;
		return survey->idle_ns >= least_ns || survey->equal_ns >= UNFAIR_IF_SPENT_NS;
	}
	link->doubt = survey->slight_ns >= least_ns ? DOUBT_IDLE_CPU : DOUBT_PASSED_OVER;
	return survey->slight_ns >= least_ns ||
	       (!wait->quota.watched && survey->equal_ns >= UNFAIR_NS &&
		gave_way_before(survey, thread, wait));
}

void run_queue_share_out(const struct lookback *lookback, const struct past *thread,
			 const struct segment *wait, struct range range, struct shares *shares)
{
	struct survey survey = survey_queue(lookback, thread, wait);
	struct link link = link_of(LINK_THROTTLED, thread->identity);
	struct range part = range_within(wait->time, range);
	int64_t unseen_ns = range_length(part);

	link.cpu = survey.number;
	if (is_throttled(&survey, thread, wait, &link)) {
		shares_add(shares, &link, part, range_length(part));
		return;
	}
	past_each(turn, survey.cpu, part) {
		struct range taken = range_within(turn->time, part);

		if (turn->tid)
			link = link_of(LINK_PREEMPTED, lookback_thread(lookback, turn->tid));
		else
			link = link_of(LINK_UNKNOWN, thread->identity);
		link.doubt = turn->tid ? DOUBT_NONE : DOUBT_IDLE_CPU;
		link.priority = turn->priority;
		link.cpu = survey.number;
		shares_add(shares, &link, taken, share_out_interrupts(turn, part, shares));
		unseen_ns -= range_length(taken);
	}
	link = link_of(LINK_UNKNOWN, thread->identity);
	link.doubt = DOUBT_UNSEEN;
	shares_add(shares, &link, part, unseen_ns);
}
