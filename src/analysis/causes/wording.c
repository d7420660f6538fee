#include <inttypes.h>
#include <stdio.h>

#include "analysis/causes/wording.h"
#include "base/units.h"

void put_thread(struct buffer *text, struct owner thread)
{
	if (thread.tid == PID_UNKNOWN)
		buffer_puts(text, "the application");
	else if (thread.name)
		buffer_printf(text, "%s (%" PRId64 ")", thread.name, thread.tid);
	else
		buffer_printf(text, "thread %" PRId64, thread.tid);
}

static void put_aside(struct buffer *text, const char *first, const char *second)
{
	if (first || second)
		buffer_printf(text, " (%s%s%s)", empty_if_null(first), first && second ? ", " : "",
			      empty_if_null(second));
}

static void put_place(struct buffer *text, const struct code_place *place)
{
	const struct function *function = place->function;

	if (!function)
		return;
	if (place->samples < place->all_samples)
		buffer_printf(text, ", %.0f%% of it", 100.0 * place->samples / place->all_samples);
	buffer_printf(text, " in %s", function->name ?: function->object);
	if (function->name && function->object && place->samples)
		put_aside(text, function->object, NULL);
	if (place->caller)
		buffer_printf(text, ", called from %s", place->caller->name);
}

static void put_preemptor(struct buffer *text, const struct link *link)
{
	put_thread(text, link->thread);
	if (link->in_crowd)
		buffer_puts(text, " and other threads");
	else if (link->has_namesakes)
		buffer_puts(text, " and others of that name");
	if (link->priority < 0)
		buffer_puts(text, ", a deadline task");
	else if (link->priority && is_real_time(link->priority))
		buffer_printf(text, ", at real-time priority %d",
			      FIRST_FAIR_PRIORITY - 1 - link->priority);
}

static void put_limit(struct buffer *text, const struct link *link)
{
	if (link->resource) {
		buffer_printf(text, " by the CPU quota of cgroup %s", link->resource);
		put_aside(text, link->detail, NULL);
	} else {
		buffer_printf(text, " by %s", link->detail ?: "its cgroup, it seems");
	}
}

static void put_awaited(struct buffer *text, const struct link *link)
{
	switch (link->kind) {
	case LINK_STORAGE:
		buffer_puts(text, "storage I/O");
		put_aside(text, link->resource, link->detail);
		break;
	case LINK_MEMORY:
		buffer_puts(text, "memory");
		put_aside(text, link->detail, NULL);
		break;
	case LINK_ENGINE:
		buffer_printf(text, "%s of %s", link->detail ?: "a job",
			      link->resource ?: "a GPU or other engine");
		break;
	case LINK_DISPLAY:
		buffer_puts(text, "the display's next flip");
		put_aside(text, link->resource, NULL);
		break;
	default:
		buffer_printf(text, "%s%s%s", link->detail ?: link->resource ?: "a device",
			      link->detail && link->resource ? " from " : "",
			      link->detail ? empty_if_null(link->resource) : "");
		break;
	}
}

/* "waited 5 ms for", not "waited for 5 ms for" */
static const char *without_for(const char *length)
{
	return *length ? length + strlen(" for") : length;
}

static void put_unknown(struct buffer *text, const struct link *link, const char *length)
{
	switch (link->doubt) {
	case DOUBT_ASLEEP:
	case DOUBT_WAKEUP:
	case DOUBT_WAKER:
	case DOUBT_INTERRUPT:
		buffer_printf(text, "slept%s", length);
		if (link->detail)
			buffer_printf(text, " on %s", link->detail);
		put_place(text, &link->place);
		break;
	case DOUBT_TOO_DEEP:
		buffer_printf(text, "waited%s for yet another thread", without_for(length));
		break;
	case DOUBT_IDLE_CPU:
		buffer_printf(text, "had no CPU%s", length);
		break;
	default:
		buffer_puts(text, "fell behind");
		break;
	}
}

/* Its subject is the thread that lost the time. */
static void put_predicate(struct buffer *text, const struct link *link, const char *length)
{
	switch (link->kind) {
	case LINK_CPU:
		buffer_printf(text, "was busy on the CPU%s", length);
		put_place(text, &link->place);
		break;
	case LINK_PREEMPTED:
		buffer_printf(text, "was preempted%s by ", length);
		put_preemptor(text, link);
		break;
	case LINK_THROTTLED:
		buffer_printf(text, "was throttled%s", length);
		put_limit(text, link);
		break;
	case LINK_INTERRUPT:
		buffer_printf(text, "lost its CPU%s to the handlers of %s", length, link->resource);
		break;
	case LINK_SLEEP:
		buffer_printf(text, "slept%s", length);
		if (link->place.function && !link->place.function->in_kernel)
			put_place(text, &link->place);
		break;
	case LINK_STOPPED:
		buffer_printf(text, "was stopped%s by %s", length, link->detail ?: "a signal");
		break;
	case LINK_WAIT:
		buffer_printf(text, "waited%s for ", without_for(length));
		put_thread(text, link->thread);
		break;
	case LINK_UNKNOWN:
		put_unknown(text, link, length);
		break;
	default:
		buffer_printf(text, "waited%s for ", without_for(length));
		put_awaited(text, link);
		break;
	}
}

/* It is chance where a thread is when it loses its CPU. */
static const char *element_at_fault(const struct chain *chain)
{
	const struct link *cause = chain_cause(chain);

	if (cause->kind == LINK_PREEMPTED || cause->kind == LINK_INTERRUPT ||
	    cause->kind == LINK_THROTTLED || cause->kind == LINK_STOPPED)
		return NULL;
	return link_blames_another(cause->kind) && chain->count > 1 ? cause[-1].element
								    : cause->element;
}

void put_cause(struct buffer *text, const struct chain *chain, const char *length)
{
	const struct link *cause = chain_cause(chain);

	put_thread(text, chain_loser(chain));
	if (element_at_fault(chain))
		buffer_printf(text, ", in the element %s,", element_at_fault(chain));
	buffer_putc(text, ' ');
	put_predicate(text, cause, length);
	if (chain->count == 1 || link_blames_another(cause->kind) || !cause[-1].detail)
		return;
	buffer_puts(text, ", while ");
	put_thread(text, cause[-1].thread);
	buffer_printf(text, " waited for it on %s", cause[-1].detail);
}

void put_runner_up(struct buffer *text, const struct chain *chain)
{
	char length[80];

	if (!chain->runner_up.kind)
		return;
	snprintf(length, sizeof(length), " for %s",
		 format_duration(chain->runner_up.duration_ns).text);
	buffer_puts(text, "In the worst case it also ");
	put_predicate(text, &chain->runner_up, length);
	buffer_putc(text, '.');
}

void put_step(struct buffer *text, const struct link *links, size_t index)
{
	static const char *const deeds[LINK_KINDS] = {
		[LINK_PREEMPTED] = "had the CPU",
		[LINK_INTERRUPT] = "took the CPU in its handlers",
		[LINK_ENGINE] = "worked",
		[LINK_DISPLAY] = "had yet to flip",
		[LINK_DEVICE] = "had yet to answer",
	};
	const struct link *link = &links[index], *next = link + 1;
	struct link brief = *link;

	brief.place.function = NULL;
	if (deeds[link->kind]) {
		buffer_puts(text, deeds[link->kind]);
		buffer_puts(text,
			    link->in_crowd || (link->kind == LINK_PREEMPTED && link->has_namesakes)
				    ? ", among others"
				    : "");
	} else if (link->kind != LINK_WAIT) {
		put_predicate(text, &brief, "");
	} else if (next->kind == LINK_PREEMPTED || next->kind == LINK_INTERRUPT) {
		buffer_printf(text, "needed CPU %d", next->cpu);
	} else {
		buffer_printf(text, "waited for %s",
			      next->thread.name ?: next->resource ?: "the next");
		if (link->detail)
			buffer_printf(text, " on %s", link->detail);
	}
}

/* Names those of the events that the trace lacks. */
static void put_request(struct buffer *text, unsigned lacking)
{
	static const struct {
		unsigned evidence;
		const char *events;
	} sources[] = {
		{ EVIDENCE_SWITCHES, "sched:sched_switch" },
		{ EVIDENCE_WAKEUPS | EVIDENCE_WAKERS, "sched:sched_waking" },
		{ EVIDENCE_INTERRUPTS, "irq:*" },
		{ EVIDENCE_STACKS, "kernel stacks" },
	};
	const char *separator = " To see more, trace ";

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		if (lacking & sources[i].evidence) {
			buffer_printf(text, "%s%s", separator, sources[i].events);
			separator = " and ";
		}
	}
	if (lacking)
		buffer_puts(text, " too, as socscope record does where it can.");
}

static unsigned evidence_for(enum doubt doubt)
{
	switch (doubt) {
	case DOUBT_UNSEEN:
		return EVIDENCE_SWITCHES;
	case DOUBT_ASLEEP:
		return EVIDENCE_STACKS;
	case DOUBT_WAKEUP:
		return EVIDENCE_WAKEUPS | EVIDENCE_STACKS;
	case DOUBT_WAKER:
		return EVIDENCE_WAKERS | EVIDENCE_STACKS;
	case DOUBT_INTERRUPT:
		return EVIDENCE_INTERRUPTS | EVIDENCE_STACKS;
	default:
		return 0;
	}
}

static const char *const doubts[] = {
	[DOUBT_UNSEEN] = "What the thread was doing is unknown: the trace does not show that time.",
	[DOUBT_HANDED_OVER] =
		"The thread had done its part, so the time went to another, or to the GPU.",
	[DOUBT_ASLEEP] = "What it waits for is unknown, as nothing has woken it.",
	[DOUBT_WAKEUP] = "What it waited for is unknown: its wake-up is not in the trace.",
	[DOUBT_WAKER] = "What it waited for is unknown: the trace does not say what woke it.",
	[DOUBT_INTERRUPT] =
		"What it waited for is unknown: an interrupt woke it, and the trace does "
		"not say whether that was a timer's or a device's.",
	[DOUBT_TIMEOUT] =
		"That was a wait which timed out, so it may have been for something else.",
	[DOUBT_POLLING] =
		"It slept again and again, so it may have been polling for something else.",
	[DOUBT_USUAL_WAKER] =
		"The wait has not ended; it is taken to be for the thread that usually ends it.",
	[DOUBT_IDLE_CPU] =
		"It was ready to run while its CPU idled, which is what a quota looks like.",
	[DOUBT_PASSED_OVER] = "It was ready to run, and was passed over for far longer than its "
			      "priority explains, which is what a quota looks like.",
	[DOUBT_TOO_DEEP] = "The cause is unknown: the waits pass through too many threads.",
	[DOUBT_NOTHING_UNUSUAL] =
		"The cause is unknown: nothing that the thread did took longer than usual.",
	[DOUBT_SUPPLY] =
		"The cause is unknown: the driver was low on buffers, but that may not have "
		"been enough to explain it.",
	[DOUBT_BUFFERS] = "The cause is unknown: it takes the vb2 events of that time to tell.",
	[DOUBT_REQUESTS] = "The cause is unknown: those frames never began, so either the sensor "
			   "sent none, or the application had not asked for them in time.",
	[DOUBT_TOO_MANY] = "There are too many different causes to tell them apart.",
};

void put_doubt(struct buffer *text, const struct chain *chain)
{
	const struct link *cause = chain_cause(chain);

	for (const struct link *wait = chain->links; wait < cause; wait++) {
		if (wait->doubt) {
			buffer_printf(text, "%s ", doubts[wait->doubt]);
			break;
		}
	}
	if (cause->kind == LINK_UNKNOWN && cause->doubt == DOUBT_IDLE_CPU)
		buffer_puts(text,
			    "Why is unknown: its CPU was slow to stop idling, as in a virtual "
			    "machine or under a cgroup's quota.");
	else if (cause->doubt)
		buffer_puts(text, doubts[cause->doubt]);
	else if (cause->kind == LINK_CPU && !(chain->evidence & EVIDENCE_SAMPLES))
		buffer_puts(text, "To name the function takes samples, which socscope record takes "
				  "where it can.");
	if (cause->kind == LINK_CPU &&
	    !(chain->evidence & (EVIDENCE_SAMPLES | EVIDENCE_INTERRUPTS)))
		buffer_puts(text,
			    " Without the irq events, interrupts count as the thread's own time.");
	put_request(text, evidence_for(cause->doubt) & ~chain->evidence);
}

void put_rival(struct buffer *text, const struct chain *chain)
{
	const struct link *cause = chain_cause(chain);
	const struct rival *rival = &chain->rival;

	if (!rival->amount)
		return;
	buffer_puts(text, "Meanwhile ");
	put_thread(text, rival->thread);
	if (cause->kind == LINK_ENGINE)
		buffer_printf(text, " kept %s busy for %s.", cause->resource,
			      format_duration(rival->amount).text);
	else
		buffer_printf(text, " %s %s%s %s %s.", rival->reads ? "read" : "wrote",
			      rival->estimated ? "an estimated " : "",
			      format_quantity(rival->amount, "bytes").text,
			      rival->reads ? "from" : "to", cause->resource);
}

const char *advice_for(const struct chain *chain)
{
	static const char *const advice[LINK_KINDS] = {
		[LINK_CPU] = "less work for each frame, or splitting it among threads or engines",
		[LINK_PREEMPTED] = "a higher priority (chrt) or a CPU of its own (taskset) for it",
		[LINK_THROTTLED] = "a larger quota or a shorter period in the cgroup's cpu.max",
		[LINK_INTERRUPT] =
			"another CPU for the interrupt (smp_affinity) or the thread (taskset)",
		[LINK_STORAGE] = "a longer queue before the thread that waited, or a faster disk",
		[LINK_MEMORY] = "keeping it in memory (mlockall, memory.min), and reusing buffers",
		[LINK_SLEEP] = "a shorter sleep, or moving it off the frames' way",
		[LINK_STOPPED] = "finding who sends that signal or freezes its cgroup",
		[LINK_ENGINE] = "smaller jobs, a faster clock, or more jobs in flight",
		[LINK_DISPLAY] =
			"a refresh rate as high as the frame rate, or a queue that discards",
		[LINK_DEVICE] = "a time limit on that wait, or moving it to another thread",
	};
	const struct link *cause = chain_cause(chain);

	if (cause->kind == LINK_STORAGE && chain->rival.amount)
		return "a longer queue before the thread that waited, or limiting the disk's other "
		       "user with io.max";
	if (cause->kind == LINK_THROTTLED && cause->detail && !cause->resource)
		return "less real-time work on that CPU, or a larger sched_rt_runtime_us";
	if (cause->kind == LINK_DEVICE && chain->count == 1)
		return "the sensor's link and the kernel log; more buffers will not help";
	/* No priority helps against the program's own work. */
	if (cause->kind == LINK_PREEMPTED && cause->thread.pid != PID_UNKNOWN &&
	    cause->thread.pid == chain_loser(chain).pid && !is_real_time(cause->priority))
		return advice[LINK_CPU];
	if (cause->doubt == DOUBT_NOTHING_UNUSUAL)
		return "more buffers, or a longer queue";
	return advice[cause->kind];
}
