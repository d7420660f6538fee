/* The scheduler's switches, wake-ups and migrations. */
#include "source/tracepoints/translators.h"

/* The bits of prev_state. The higher ones only mark a preemption. */
enum {
	STATE_UNINTERRUPTIBLE = 0x2,
	STATE_STOPPED = 0x4 | 0x8,
	STATE_EXITED = 0x10 | 0x20,
	STATE_DEAD_OR_PARKED = 0x40, /* dead before Linux 4.14 */
	STATE_ASLEEP = 0xff,
	STATE_OLD_PARKED = 0x200,
	STATE_OLD_NO_LOAD = 0x400,
};

/* A thread takes three fields, in this order. */
enum { NAME, TID, PRIORITY, THREAD_FIELDS };
enum { PREVIOUS = 0, PREVIOUS_STATE = THREAD_FIELDS, NEXT };

static enum thread_state state_of_bits(uint64_t bits, struct text format)
{
	if (bits & STATE_EXITED || (bits == STATE_DEAD_OR_PARKED && text_find(format, "\"x\"")))
		return THREAD_ENDED;
	if (bits & STATE_STOPPED)
		return THREAD_STOPPED;
	if (bits & STATE_UNINTERRUPTIBLE && !(bits & STATE_OLD_NO_LOAD))
		return THREAD_UNINTERRUPTIBLE;
	return bits & STATE_ASLEEP || bits == STATE_OLD_PARKED ? THREAD_SLEEPING : THREAD_RUNNABLE;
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

static void read_thread(const struct hit *hit, size_t first, struct named_thread *thread)
{
	struct text name = text_head(hit_text(hit, first + NAME), THREAD_NAME_SIZE - 1);

	*thread = (struct named_thread){ hit_number(hit, first + TID),
					 hit_number(hit, first + PRIORITY) };
	memcpy(thread->name, name.data, name.size);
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

static void on_waking(void *router, const struct hit *hit)
{
	push_wakeup(router, hit, true, false);
}

/* This one may be left to the target CPU, which logs it in an interrupt or as it stops idling. */
static void on_wakeup(void *router, const struct hit *hit)
{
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

void sched_subscribe(struct router *router)
{
	static const struct wanted_field switch_fields[] = {
		{ "prev_comm" }, { "prev_pid" }, { "prev_prio" }, { "prev_state" },
		{ "next_comm" }, { "next_pid" }, { "next_prio" }, { 0 },
	};
	static const struct wanted_field wakeup_fields[] = {
		{ "comm" }, { "pid" }, { "prio" }, { 0 }
	};
	static const struct wanted_field migration_fields[] = {
		{ "pid" }, { "orig_cpu" }, { "dest_cpu" }, { 0 }
	};
	const struct subscription subscriptions[] = {
		{ "sched_switch", switch_fields, on_switch, router },
		{ "sched_waking", wakeup_fields, on_waking, router },
		{ "sched_wakeup", wakeup_fields, on_wakeup, router },
		{ "sched_wakeup_new", wakeup_fields, on_wakeup_new, router },
		{ "sched_migrate_task", migration_fields, on_migrate, router },
	};

	if (outlet_wants(router->outlet, EVENT_THREAD))
		for (size_t i = 0; i < ARRAY_SIZE(subscriptions); i++)
			router_subscribe(router, subscriptions[i]);
}
