#include "analysis/causes/account.h"
#include "analysis/causes/disks.h"
#include "analysis/causes/run_queue.h"

/* A thread that is awake no longer than this, between equal waits, has not got what it needs. */
#define GLANCE_NS NS_PER_MS

enum { MIN_TICKS = 4 };

static void set_kind(struct link *link, enum link_kind kind, const char *resource)
{
	link->kind = kind;
	link->resource = resource;
	if (link_blames_another(kind))
		link->thread = NO_OWNER;
}

static const char *name_if(const struct segment *sleep, enum completion_kind kind)
{
	return sleep->completion.kind == kind ? sleep->completion.name : NULL;
}

/* Without the kernel's flags, the waker may be a bystander to an interrupt. */
static bool is_woken_by_thread(const struct segment *sleep, enum link_kind by_stack)
{
	return sleep->tid > 0 && (sleep->context == IRQ_CONTEXT_NONE ||
				  (sleep->context == IRQ_CONTEXT_UNKNOWN && by_stack == LINK_WAIT));
}

static enum doubt doubt_about(const struct segment *sleep)
{
	if (!sleep->woken)
		return sleep->goes_on ? DOUBT_ASLEEP : DOUBT_WAKEUP;
	if (sleep->tid == PID_UNKNOWN || (sleep->context == IRQ_CONTEXT_UNKNOWN && sleep->tid))
		return DOUBT_WAKER;
	return DOUBT_INTERRUPT;
}

/* For a sleep whose stack leaves it open, by what the kernel had just completed. */
static void set_by_completion(struct link *link, const struct segment *sleep)
{
	static const enum link_kind kinds[] = {
		[COMPLETED_TIMER] = LINK_SLEEP,	   [COMPLETED_REQUEST] = LINK_STORAGE,
		[COMPLETED_FRAME] = LINK_DEVICE,   [COMPLETED_JOB] = LINK_ENGINE,
		[COMPLETED_VBLANK] = LINK_DISPLAY, [COMPLETED_INTERRUPT] = LINK_DEVICE,
	};

	if (sleep->completion.kind == COMPLETED_TIMER && link->detail)
		link->doubt = DOUBT_TIMEOUT;
	else
		link->detail = sleep->completion.kind == COMPLETED_FRAME ? "a frame" : NULL;
	set_kind(link, kinds[sleep->completion.kind], sleep->completion.name);
}

static void set_by_waker(struct link *link, const struct lookback *lookback, int64_t tid)
{
	const struct past *waker = lookback_find(lookback, PAST_THREAD, tid);

	link->kind = LINK_WAIT;
	link->pooled = waker && is_pooled(waker, link->thread);
	link->thread = waker ? waker->identity : (struct owner){ PID_UNKNOWN, tid };
}

static void set_by_request(struct link *link, const struct lookback *lookback,
			   const struct segment *sleep)
{
	const char *disk = disk_asked_by(lookback, link->thread.tid, sleep->time.begin_ns);

	if (disk)
		set_kind(link, LINK_STORAGE, disk);
	else
		link->detail = "something in the kernel, uninterruptibly";
}

/* The stack speaks first, then what was completed, then who did the waking. */
static void link_for_sleep(const struct scene *scene, const struct past *thread,
			   const struct segment *sleep, struct link *link)
{
	struct stack_meaning meaning = stack_meaning(scene->rules, sleep->stack);
	enum completion_kind completed = sleep->completion.kind;

	*link = link_of(LINK_UNKNOWN, thread->identity);
	link->stack = sleep->stack;
	link->detail = sleep->awaits_fence ? "a fence" : meaning.detail;
	if (sleep->state == THREAD_STOPPED) {
		set_kind(link, LINK_STOPPED, NULL);
	} else if (sleep->awaits_fence || meaning.kind == LINK_ENGINE) {
		set_kind(link, LINK_ENGINE, name_if(sleep, COMPLETED_JOB));
	} else if (meaning.kind == LINK_DISPLAY) {
		set_kind(link, LINK_DISPLAY, name_if(sleep, COMPLETED_VBLANK));
	} else if (meaning.kind != LINK_UNKNOWN && meaning.kind != LINK_WAIT &&
		   meaning.kind != LINK_DEVICE) {
		set_kind(link, meaning.kind, name_if(sleep, COMPLETED_REQUEST));
	} else if (completed && meaning.kind != LINK_WAIT &&
		   !(completed == COMPLETED_TIMER && meaning.kind == LINK_DEVICE)) {
		set_by_completion(link, sleep);
	} else if (is_woken_by_thread(sleep, meaning.kind)) {
		set_by_waker(link, scene->lookback, sleep->tid);
	} else if (meaning.kind == LINK_DEVICE) {
		set_kind(link, LINK_DEVICE, NULL);
	} else if (meaning.kind == LINK_WAIT && doubt_about(sleep) == DOUBT_INTERRUPT) {
		/* No device ends a wait for a lock. */
		set_kind(link, LINK_SLEEP, NULL);
		link->doubt = DOUBT_TIMEOUT;
	} else {
		if (!link->detail && sleep->state == THREAD_UNINTERRUPTIBLE)
			set_by_request(link, scene->lookback, sleep);
		link->doubt = link->kind == LINK_UNKNOWN ? doubt_about(sleep) : DOUBT_NONE;
	}
}

/* A camera has no name until its first frame. */
static bool awaits_own_frame(const struct scene *scene, const struct segment *sleep,
			     const struct link *link)
{
	if (link->kind == LINK_DISPLAY)
		return link->resource == scene->stream->name;
	return link->kind == LINK_DEVICE && sleep->completion.kind == COMPLETED_FRAME &&
	       (!link->resource || link->resource == scene->stream->name);
}

/* For how much of that time the thread waited for the stream's next frame, or for one that did. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static int64_t idle_time(struct scene *scene, int64_t tid, struct range range, size_t depth)
{
	const struct past *thread = lookback_find(scene->lookback, PAST_THREAD, tid);
	int64_t idle_ns = 0;

	past_each(segment, thread, range) {
		struct range part = range_within(segment->time, range);
		struct link link;

		if (!scene->steps_left)
			break;
		scene->steps_left--;
		if (!thread_state_is_asleep(segment->state))
			continue;
		link_for_sleep(scene, thread, segment, &link);
		if (awaits_own_frame(scene, segment, &link))
			idle_ns += range_length(part);
		else if (link.kind == LINK_WAIT && depth < CHAIN_MAX_LINKS)
			idle_ns += idle_time(scene, link.thread.tid, part, depth + 1);
	}
	return idle_ns;
}

static void account_for_sleep(struct scene *scene, const struct past *thread,
			      const struct segment *sleep, struct range part, struct shares *shares)
{
	const struct ended_task *task = NULL;
	int64_t idle_ns = 0;
	struct link link;

	link_for_sleep(scene, thread, sleep, &link);
	if (awaits_own_frame(scene, sleep, &link))
		idle_ns = range_length(part);
	else if (link.kind == LINK_WAIT)
		idle_ns = idle_time(scene, link.thread.tid, part, 1);
	else if (link.kind == LINK_ENGINE || link.kind == LINK_DEVICE || link.kind == LINK_UNKNOWN)
		task = awaited_task(scene->tasks, thread->identity, sleep,
				    link.kind == LINK_ENGINE);
	shares->idle_ns += idle_ns;
	if (!task) {
		shares_add(shares, &link, part, range_length(part) - idle_ns);
		return;
	}
	set_kind(&link, LINK_ENGINE, NULL);
	link.doubt = DOUBT_NONE;
	awaited_task_share_out(scene->tasks, scene->lookback, task, link, part, shares);
}

static bool same_waker(const struct segment *a, const struct segment *b)
{
	return a->completion.kind == b->completion.kind && a->context == b->context &&
	       (a->context != IRQ_CONTEXT_NONE || a->completion.kind || a->tid == b->tid);
}

/* The last of the sleeps in one place, with only a glance between them, that `first` begins. */
static const struct segment *end_of_loop(const struct past *thread, const struct segment *first,
					 struct range range)
{
	const struct segment *last = first;
	int64_t running_ns = 0;

	range.begin_ns = first->time.end_ns;
	past_each(segment, thread, range) {
		running_ns += segment->state == THREAD_RUNNING ? range_length(segment->time) : 0;
		if (last->completion.kind == COMPLETED_FRAME || segment->ends_with_frame ||
		    running_ns > GLANCE_NS)
			break;
		if (!thread_state_is_asleep(segment->state))
			continue;
		if (segment->stack != first->stack || segment->state != first->state)
			break;
		last = segment;
		running_ns = 0;
	}
	return last;
}

/*
 * An event loop is woken by every tick and timeout, and waits on. If another waker ends that, all
 * of the time was spent waiting for this one.
 */
static bool ends_ticking(const struct segment *first, const struct segment *last)
{
	size_t ticks = 0;

	for (const struct segment *sleep = first; sleep < last; sleep++) {
		if (thread_state_is_asleep(sleep->state) && same_waker(sleep, last))
			return false;
		ticks += thread_state_is_asleep(sleep->state);
	}
	return ticks >= MIN_TICKS && last->woken && last->state == THREAD_SLEEPING &&
	       (last->context == IRQ_CONTEXT_NONE || last->completion.kind > COMPLETED_TIMER);
}

void account_for(struct scene *scene, int64_t tid, struct range range, struct shares *shares)
{
	const struct past *thread = lookback_find(scene->lookback, PAST_THREAD, tid);
	struct link link = link_of(LINK_CPU, lookback_thread(scene->lookback, tid));
	int64_t unseen_ns = range_length(range);
	const struct segment *loop_end = NULL;
	bool ticking = false;

	past_each(segment, thread, range) {
		struct range part = range_within(segment->time, range);

		unseen_ns -= range_length(part);
		if (segment->state == THREAD_RUNNING) {
			link.cpu = segment->cpu;
			shares_add(shares, &link, part,
				   share_out_interrupts(segment, part, shares));
		} else if (segment->state == THREAD_RUNNABLE) {
			run_queue_share_out(scene->lookback, thread, segment, part, shares);
		} else {
			if (!loop_end || segment > loop_end) {
				loop_end = end_of_loop(thread, segment, range);
				ticking = ends_ticking(segment, loop_end);
			}
			account_for_sleep(scene, thread, ticking ? loop_end : segment, part,
					  shares);
		}
	}
	link = link_of(LINK_UNKNOWN, link.thread);
	link.doubt = DOUBT_UNSEEN;
	shares_add(shares, &link, range, unseen_ns);
}
