#include <sched.h>
#include <sys/resource.h>

#include "pipeline/priority.h"

/* Leaving a deep idle state may take this long, at any priority. */
#define LATE_NS NS_PER_MS
/* The priority is needed once late wake-ups take a tenth of a window. */
#define WINDOW_NS (200 * NS_PER_MS)
#define TOLERATED_NS (WINDOW_NS / 10)
/* Only the ordinary priority shows whether the CPU is still busy, so it is tried again. */
#define HOLD_NS (5 * NS_PER_S)

#define LATE "a busy CPU delayed the counters' turns"

/* The lowest real-time priority, so it preempts no other real-time thread. */
static bool change(struct priority *priority, bool raised)
{
	struct sched_param parameters = { .sched_priority = raised };

	if (sched_setscheduler(0, raised ? SCHED_FIFO : SCHED_OTHER, &parameters) < 0)
		return false;
	priority->raised = raised;
	return true;
}

/* With `nice` or `chrt`. */
static bool user_has_chosen(void)
{
	return sched_getscheduler(0) != SCHED_OTHER || getpriority(PRIO_PROCESS, 0) > 0;
}

/* Returns what the user should know of the outcome. */
static const char *try_to_raise(struct priority *priority)
{
	if (user_has_chosen())
		return LATE ", which widens their intervals; socscope kept the priority that it "
			    "was started with";
	if (!change(priority, true))
		return LATE ", which widens their intervals; real-time priority would help, but "
			    "is not allowed here";
	return LATE ", so socscope switched them at real-time priority; start it with 'nice' to "
		    "prevent that";
}

void priority_observe(struct priority *priority, int64_t deadline_ns, int64_t now_ns,
		      struct packet_sink *sink)
{
	const char *remark;

	if (now_ns >= priority->needed_until_ns)
		priority->needed_until_ns = 0;
	if (now_ns >= priority->window_end_ns) {
		priority->window_end_ns = now_ns + WINDOW_NS;
		priority->lost_ns = 0;
	}
	if (priority->unavailable || priority->needed_until_ns || priority->raised ||
	    now_ns - deadline_ns < LATE_NS)
		return;
	priority->lost_ns += now_ns - deadline_ns;
	if (priority->lost_ns < TOLERATED_NS)
		return;
	remark = try_to_raise(priority);
	if (priority->raised)
		priority->needed_until_ns = now_ns + HOLD_NS;
	priority->unavailable = !priority->raised;
	if (!priority->explained)
		packet_put(sink, packet_note(NULL, remark));
	priority->explained = true;
}

void priority_set_urgent(struct priority *priority, bool urgent)
{
	bool raised = urgent && priority->needed_until_ns;

	if (raised != priority->raised)
		change(priority, raised);
}
