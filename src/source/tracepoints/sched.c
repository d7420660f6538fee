/* The scheduler's switches, wake-ups and migrations, and Android's word on why a thread slept. */
#include "source/tracepoints/kernel_stacks.h"
#include "source/tracepoints/translators.h"

/* The bits of prev_state. The higher ones only mark a preemption. */
enum {
	STATE_UNINTERRUPTIBLE = 0x2,
	STATE_STOPPED = 0x4 | 0x8,
	STATE_EXITED = 0x10 | 0x20,
	STATE_DEAD_OR_PARKED = 0x40, /* dead before Linux 4.14 */
	STATE_ASLEEP = 0xff,
	STATE_OLD_PARKED = 0x200, /* a preemption before Linux 3.9 */
	STATE_OLD_NO_LOAD = 0x400,
};

/* A thread takes three fields, in this order. */
enum { NAME, TID, PRIORITY, THREAD_FIELDS };
enum { PREVIOUS = 0, PREVIOUS_STATE = THREAD_FIELDS, NEXT };

/* The most that sched_blocked_reason comes after the sched_waking that ends the sleep. */
#define MAX_REASON_DELAY_NS NS_PER_MS

enum { RECENT_WAKINGS = 64 };

struct sched {
	struct translator translator;
	struct router *router;
	struct waking {
		uint64_t tid;
		int64_t time_ns;
	} recent[RECENT_WAKINGS]; /* by tid */
};

/* Text with raw numbers comes with no format. There the likelier meaning is taken. */
static bool may_have_letter(struct text format, const char *quoted)
{
	return !format.size || text_find(format, quoted);
}

static enum thread_state state_of_bits(uint64_t bits, struct text format)
{
	if (bits & STATE_EXITED ||
	    (bits == STATE_DEAD_OR_PARKED && may_have_letter(format, "\"x\"")))
		return THREAD_ENDED;
	if (bits & STATE_STOPPED)
		return THREAD_STOPPED;
	if (bits & STATE_UNINTERRUPTIBLE && !(bits & STATE_OLD_NO_LOAD))
		return THREAD_UNINTERRUPTIBLE;
	if (bits == STATE_OLD_PARKED && may_have_letter(format, "\"P\""))
		return THREAD_SLEEPING;
	return bits & STATE_ASLEEP ? THREAD_SLEEPING : THREAD_RUNNABLE;
}

static enum thread_state state_of_letters(struct text letters)
{
	switch (letters.size ? *letters.data : '\0') {
	case 'R':
		return THREAD_RUNNABLE;
	case 'D':
		return text_ends(letters, "N") ? THREAD_SLEEPING : THREAD_UNINTERRUPTIBLE;
	case 'T':
	case 't':
		return THREAD_STOPPED;
	case 'X':
	case 'x':
	case 'Z':
		return THREAD_ENDED;
	case '\0':
		return THREAD_UNKNOWN;
	default:
		return THREAD_SLEEPING;
	}
}

static bool has_thread(const struct hit *hit, size_t first)
{
	return hit_has_number(hit, first + TID) && hit_number(hit, first + TID) <= INT32_MAX;
}

static inline void read_thread(const struct hit *hit, size_t first, struct named_thread *thread)
{
	struct text name = hit_text(hit, first + NAME);

	*thread = (struct named_thread){ hit->fields[first + TID].number,
					 hit_number(hit, first + PRIORITY) };
	memcpy(thread->name, name.data, MIN(name.size, THREAD_NAME_SIZE - 1));
}

static void on_switch(void *state, const struct hit *hit)
{
	struct router *router = state;
	struct cpu_switch *change;

	if (!has_thread(hit, PREVIOUS) || !has_thread(hit, NEXT)) {
		router_reject(router, hit, "sched_switch");
		return;
	}
	change = &router_push(router, SYSTEM_SWITCH, hit)->cpu_switch;
	read_thread(hit, PREVIOUS, &change->previous);
	read_thread(hit, NEXT, &change->next);
	change->previous_state =
		hit_has_number(hit, PREVIOUS_STATE)
			? state_of_bits(hit_number(hit, PREVIOUS_STATE), hit->format)
			: state_of_letters(hit_text(hit, PREVIOUS_STATE));
	if (change->previous_state == THREAD_ENDED)
		timeline_end_process(router->outlet->timeline, change->previous.tid, hit->time_ns);
}

static void push_wakeup(struct router *router, const struct hit *hit, bool by_waker,
			bool new_thread)
{
	struct wakeup *wakeup;

	if (!has_thread(hit, 0)) {
		router_reject(router, hit, "wake-up");
		return;
	}
	wakeup = &router_push(router, SYSTEM_WAKEUP, hit)->wakeup;
	read_thread(hit, 0, &wakeup->woken);
	wakeup->by_waker = by_waker;
	wakeup->new_thread = new_thread;
}

static void on_waking(void *state, const struct hit *hit)
{
	struct sched *sched = state;
	uint64_t tid = hit_number(hit, TID);

	sched->recent[tid % RECENT_WAKINGS] = (struct waking){ tid, hit->time_ns };
	push_wakeup(sched->router, hit, true, false);
}

/* This one may be left to the target CPU, which logs it in an interrupt or as it stops idling. */
static void on_wakeup(void *router, const struct hit *hit)
{
	enum { SUCCESS = THREAD_FIELDS };

	/* Old kernels also log the wake-up of a thread that was not asleep. */
	if (hit_has_number(hit, SUCCESS) && !hit_number(hit, SUCCESS))
		return;
	push_wakeup(router, hit, hit->context == IRQ_CONTEXT_NONE && hit->current.tid > 0, false);
}

static void on_wakeup_new(void *router, const struct hit *hit)
{
	push_wakeup(router, hit, true, true);
}

static void on_migrate(void *router, const struct hit *hit)
{
	enum { MOVED, FROM, TO };

	if (hit_has_number(hit, TO) && hit_number(hit, FROM) < SYSTEM_MAX_CPUS &&
	    hit_number(hit, TO) < SYSTEM_MAX_CPUS)
		router_push(router, SYSTEM_MIGRATION, hit)->migration =
			(struct migration){ hit_number(hit, MOVED), hit_number(hit, FROM),
					    hit_number(hit, TO) };
}

/* It names the function that slept, and says whether by way of io_schedule(): a short stack. */
static void on_blocked_reason(void *state, const struct hit *hit)
{
	enum { BLOCKED, IO_WAIT, CALLER };
	struct sched *sched = state;
	const struct outlet *outlet = sched->router->outlet;
	uint64_t tid = hit_number(hit, BLOCKED);
	const struct waking *waking = &sched->recent[tid % RECENT_WAKINGS];
	struct hit sleeper = { hit->system,
			       hit->time_ns,
			       hit->cpu,
			       IRQ_CONTEXT_NONE,
			       { PID_UNKNOWN, tid <= INT32_MAX ? tid : 0 } };
	struct text caller = hit_text(hit, CALLER);
	struct kernel_stack stack;

	stack.depth = 0;
	if (hit_number(hit, IO_WAIT))
		kernel_stack_add(&stack, (struct kernel_frame){
						 kernel_function(outlet, text_of("io_schedule")) });
	if (caller.size && !is_digit(*caller.data))
		kernel_stack_add(&stack, (struct kernel_frame){ kernel_function(outlet, caller) });
	if (waking->tid == tid && hit->time_ns - waking->time_ns < MAX_REASON_DELAY_NS)
		sleeper.time_ns = waking->time_ns - 1;
	kernel_stack_push(sched->router, &sleeper, kernel_stack_intern(outlet, &stack));
}

/* On a clock that runs on through a suspend, all would seem to stay as it was for that long. */
static void on_suspend(void *router, const struct hit *hit)
{
	struct text action = hit->line.size ? text_trim(hit->line) : hit_text(hit, 0);

	if (text_starts(action, "machine_suspend") || text_starts(action, "timekeeping_freeze"))
		router_lose(router, EVERY_CPU, hit->time_ns, hit->time_ns + 1);
}

static void close_sched(struct translator *translator)
{
	free(translator);
}

void sched_subscribe(struct router *router)
{
	static const struct wanted_field switch_fields[] = {
		{ "prev_comm" }, { "prev_pid" }, { "prev_prio" }, { "prev_state" },
		{ "next_comm" }, { "next_pid" }, { "next_prio" }, { 0 },
	};
	static const struct wanted_field wakeup_fields[] = {
		{ "comm" }, { "pid" }, { "prio" }, { 0 }
	};
	static const struct wanted_field old_wakeup_fields[] = {
		{ "comm" }, { "pid" }, { "prio" }, { "success" }, { 0 }
	};
	static const struct wanted_field reason_fields[] = {
		{ "pid" }, { "io_wait", "iowait" }, { "caller" }, { 0 }
	};
	static const struct wanted_field migration_fields[] = {
		{ "pid" }, { "orig_cpu" }, { "dest_cpu" }, { 0 }
	};
	static const struct wanted_field suspend_fields[] = { { "action" }, { 0 } };
	struct sched *sched = xcalloc(1, sizeof(*sched));
	const struct subscription subscriptions[] = {
		{ "sched_switch", switch_fields, on_switch, router },
		{ "sched_waking", wakeup_fields, on_waking, sched },
		{ "sched_wakeup", old_wakeup_fields, on_wakeup, router },
		{ "sched_wakeup_new", wakeup_fields, on_wakeup_new, router },
		{ "sched_migrate_task", migration_fields, on_migrate, router },
		{ "sched_blocked_reason", reason_fields, on_blocked_reason, sched },
		{ "suspend_resume", suspend_fields, on_suspend, router },
	};

	*sched = (struct sched){ { .close = close_sched }, router };
	router_keep(router, &sched->translator);
	/* A camera does not stall when its reader ends, and a display is known by its committer. */
	if (outlet_wants(router->outlet, EVENT_THREAD | EVENT_FRAME))
		for (size_t i = 0; i < ARRAY_SIZE(subscriptions); i++)
			router_subscribe(router, subscriptions[i]);
}
