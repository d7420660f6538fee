#include "analysis/threads.h"
#include "base/units.h"

enum { MAX_ENDED = 4096 };

struct thread_sums {
	uint64_t serial; /* of the thread that has this id; 0 for none */
	bool active;	 /* one that only slept says nothing of the period */
	struct report_thread sums;
};

static int busiest_first(const void *left, const void *right)
{
	const struct report_thread *a = left, *b = right;

	if (a->running_ns != b->running_ns)
		return ORDER(b->running_ns, a->running_ns);
	return ORDER(a->identity.tid, b->identity.tid);
}

OUT_OF_LINE static void retire(struct threads *threads, struct thread_sums *slot)
{
	if (slot->active)
		arrput(threads->ended, slot->sums);
	*slot = (struct thread_sums){ 0 };
	if (arrlen(threads->ended) < MAX_ENDED)
		return;
	array_sort(threads->ended, busiest_first);
	while (arrlen(threads->ended) > MAX_ENDED / 2) {
		threads->unlisted_running_ns += arrpop(threads->ended).running_ns;
		threads->unlisted_count++;
	}
}

static void add_to_cpu(struct threads *threads, const struct thread_interval *interval,
		       int64_t length_ns)
{
	struct report_cpu *cpu = array_slot(threads->cpus, interval->cpu->subject.id);

	cpu->number = interval->cpu->number;
	cpu->timeline = interval->cpu->subject.timeline;
	*(interval->thread ? &cpu->running_ns : &cpu->idle_ns) += length_ns;
}

static int64_t *part_for(struct report_thread *sums, enum thread_state state)
{
	if (state == THREAD_RUNNING)
		return &sums->running_ns;
	if (state == THREAD_RUNNABLE)
		return &sums->runnable_ns;
	return state == THREAD_UNKNOWN ? &sums->unknown_ns : &sums->sleeping_ns;
}

void threads_add(struct threads *threads, const struct event *event, const struct period *period)
{
	const struct thread_interval *interval = event->interval;
	int64_t length_ns = MIN(event->time_ns, period->filter.to_ns) -
			    MAX(interval->begin_ns, period->filter.from_ns);
	struct thread_sums *slot;

	if (interval->cpu)
		add_to_cpu(threads, interval, length_ns);
	if (!interval->thread)
		return;
	slot = array_slot(threads->alive, interval->thread->subject.id);
	/* The filter may have kept back the last interval of the thread that had this id. */
	if (slot->serial != interval->thread->serial) {
		retire(threads, slot);
		slot->serial = interval->thread->serial;
		slot->sums.timeline = event->timeline;
		threads->source = event->source;
	}
	slot->sums.identity = interval->thread->identity;
	*part_for(&slot->sums, interval->state) += length_ns;
	slot->active |= interval->state == THREAD_RUNNING || interval->state == THREAD_RUNNABLE;
	threads->wakeups_seen |= interval->waker.cpu != NULL;
	threads->sleeps_ended |=
		thread_state_is_asleep(interval->state) && interval->next_state == THREAD_RUNNING;
	if (interval->next_state == THREAD_ENDED)
		retire(threads, slot);
}

static int lowest_first(const void *left, const void *right)
{
	const struct report_cpu *a = left, *b = right;

	return a->timeline != b->timeline ? ORDER(a->timeline->index, b->timeline->index)
					  : ORDER(a->number, b->number);
}

/* The period, unless the scheduler's events cover much less of it. */
static int64_t scheduled_length(const struct period *period, const struct timeline *timeline)
{
	int64_t whole_ns = period_length(period, timeline), end_ns = period_end(period, timeline);
	int64_t part_ns = MIN(end_ns, timeline->scheduled_until_ns ?: end_ns) -
			  MAX(period_begin(period), timeline->scheduled_from_ns);

	return part_ns > 0 && part_ns < 0.9 * whole_ns ? part_ns : whole_ns;
}

void threads_report(const struct threads *threads, const struct period *period,
		    struct report *report)
{
	array_each(slot, threads->alive)
		if (slot->active)
			arrput(report->threads, slot->sums);
	array_each(ended, threads->ended)
		arrput(report->threads, *ended);
	array_sort(report->threads, busiest_first);
	array_each(thread, report->threads)
		thread->period_ns = scheduled_length(period, thread->timeline);
	/* One process's share is not how busy a CPU was. */
	array_each(cpu, threads->cpus)
		if (cpu->running_ns + cpu->idle_ns && period->filter.pid == PID_UNKNOWN)
			arrput(report->cpus, *cpu);
	array_sort(report->cpus, lowest_first);
	if (threads->unlisted_count)
		report_add_note(
			report, threads->source,
			"%s more threads ended, which ran for %s in all; they are not listed",
			format_count(threads->unlisted_count).text,
			format_duration(threads->unlisted_running_ns).text);
	if (threads->sleeps_ended && !threads->wakeups_seen)
		report_add_note(
			report, threads->source,
			"with no wake-ups in the trace, a thread's wait for a CPU after a sleep "
			"counts as sleeping; trace sched:sched_waking too");
}

void threads_restart(struct threads *threads)
{
	arrfree(threads->alive);
	arrfree(threads->ended);
	arrfree(threads->cpus);
	threads->unlisted_count = threads->unlisted_running_ns = 0;
}
