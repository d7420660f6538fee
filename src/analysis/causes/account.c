#include "analysis/causes/account.h"
#include "analysis/causes/run_queue.h"

static struct link link_with(enum link_kind kind, struct link link, const char *resource)
{
	link.kind = kind;
	link.resource = resource;
	if (kind == LINK_ENGINE || kind == LINK_DISPLAY || kind == LINK_DEVICE)
		link.thread = NO_OWNER;
	return link;
}

static struct link doubted(struct link link, enum doubt doubt)
{
	link.doubt = doubt;
	return link;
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
static struct link link_by_completion(const struct segment *sleep, struct link link)
{
	static const enum link_kind kinds[] = {
		[COMPLETED_TIMER] = LINK_SLEEP,	   [COMPLETED_REQUEST] = LINK_STORAGE,
		[COMPLETED_FRAME] = LINK_DEVICE,   [COMPLETED_JOB] = LINK_ENGINE,
		[COMPLETED_VBLANK] = LINK_DISPLAY, [COMPLETED_INTERRUPT] = LINK_DEVICE,
	};

	if (sleep->completion.kind == COMPLETED_TIMER && link.detail)
		link.doubt = DOUBT_TIMEOUT;
	else
		link.detail = sleep->completion.kind == COMPLETED_FRAME ? "a frame" : NULL;
	return link_with(kinds[sleep->completion.kind], link, sleep->completion.name);
}

/* The stack speaks first, then what was completed, then who did the waking. */
static struct link link_of_sleep(const struct scene *scene, const struct past *thread,
				 const struct segment *sleep)
{
	struct stack_meaning meaning = stack_meaning(scene->rules, sleep->stack);
	enum completion_kind completed = sleep->completion.kind;
	struct link link = link_of(LINK_UNKNOWN, thread->identity);

	link.stack = sleep->stack;
	link.detail = sleep->awaits_fence ? "a fence" : meaning.detail;
	if (sleep->state == THREAD_STOPPED)
		return link_with(LINK_STOPPED, link, NULL);
	if (sleep->awaits_fence || meaning.kind == LINK_ENGINE)
		return link_with(LINK_ENGINE, link, name_if(sleep, COMPLETED_JOB));
	if (meaning.kind == LINK_DISPLAY)
		return link_with(LINK_DISPLAY, link, name_if(sleep, COMPLETED_VBLANK));
	if (meaning.kind != LINK_UNKNOWN && meaning.kind != LINK_WAIT &&
	    meaning.kind != LINK_DEVICE)
		return link_with(meaning.kind, link, name_if(sleep, COMPLETED_REQUEST));
	if (completed && meaning.kind != LINK_WAIT &&
	    !(completed == COMPLETED_TIMER && meaning.kind == LINK_DEVICE))
		return link_by_completion(sleep, link);
	if (is_woken_by_thread(sleep, meaning.kind)) {
		link.thread = lookback_thread(scene->lookback, sleep->tid);
		return link_with(LINK_WAIT, link, NULL);
	}
	if (meaning.kind == LINK_DEVICE)
		return link_with(LINK_DEVICE, link, NULL);
	/* No device ends a wait for a lock. */
	if (meaning.kind == LINK_WAIT && doubt_about(sleep) == DOUBT_INTERRUPT)
		return doubted(link_with(LINK_SLEEP, link, NULL), DOUBT_TIMEOUT);
	if (!link.detail && sleep->state == THREAD_UNINTERRUPTIBLE)
		link.detail = "something in the kernel, uninterruptibly";
	return doubted(link, doubt_about(sleep));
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
		link = link_of_sleep(scene, thread, segment);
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
	struct link link = link_of_sleep(scene, thread, sleep);
	const struct ended_task *task = NULL;
	int64_t idle_ns = 0;

	if (awaits_own_frame(scene, sleep, &link))
		idle_ns = range_length(part);
	else if (link.kind == LINK_WAIT)
		idle_ns = idle_time(scene, link.thread.tid, part, 1);
	else if (link.kind == LINK_ENGINE || link.kind == LINK_DEVICE || link.kind == LINK_UNKNOWN)
		task = awaited_task(scene->tasks, thread->identity, sleep,
				    link.kind == LINK_ENGINE);
	shares->idle_ns += idle_ns;
	if (task)
		awaited_task_share_out(scene->tasks, scene->lookback, task,
				       doubted(link_with(LINK_ENGINE, link, NULL), DOUBT_NONE),
				       part, shares);
	else
		shares_add(shares, &link, part, range_length(part) - idle_ns);
}

void account_for(struct scene *scene, int64_t tid, struct range range, struct shares *shares)
{
	const struct past *thread = lookback_find(scene->lookback, PAST_THREAD, tid);
	struct link link = link_of(LINK_CPU, lookback_thread(scene->lookback, tid));
	int64_t unseen_ns = range_length(range);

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
			account_for_sleep(scene, thread, segment, part, shares);
		}
	}
	link = doubted(link_of(LINK_UNKNOWN, link.thread), DOUBT_UNSEEN);
	shares_add(shares, &link, range, unseen_ns);
}
