#include <inttypes.h>
#include <stdio.h>

#include "source/ftrace/live/savings.h"

#define TIMERS_FILTER "events/timer/hrtimer_expire_entry/filter"
#define NOT_TIMERS(tick) "function.function != perf_swevent_hrtimer && function.function != " tick
/* The softirqs SCHED and RCU. */
#define NOT_IDLE_UPKEEP "common_pid != 0 || (vec != 7 && vec != 9)"

/* The tick and the timer of our samples end no thread's sleep. The tick has had two names. */
static void leave_out_ticks(const struct tracefs *instance)
{
	struct error ignored;

	if (tracefs_write(instance, TIMERS_FILTER, NOT_TIMERS("tick_nohz_handler"), &ignored) < 0)
		tracefs_write(instance, TIMERS_FILTER, NOT_TIMERS("tick_sched_timer"), &ignored);
}

/* An exit with no entry is harmless, but an entry with no exit would never end. */
static void filter_handlers(const struct tracefs *instance, const char *handler, const char *filter)
{
	char entry[64], exit[64];
	struct error ignored;

	snprintf(entry, sizeof(entry), "events/irq/%s_entry/filter", handler);
	snprintf(exit, sizeof(exit), "events/irq/%s_exit/filter", handler);
	if (tracefs_write(instance, entry, filter, &ignored) == 0)
		tracefs_write(instance, exit, filter, &ignored);
}

/* On an idle CPU the timer's interrupt takes no thread's time, and timers tell what they woke. */
static void leave_out_idle_interrupts(const struct tracefs *instance)
{
	struct buffer table = { 0 }, filter = { 0 };
	uint64_t number;

	root_read(&instance->root, "/proc/interrupts", 4 * MIB, &table);
	for (struct text rest = buffer_text(&table), line; text_take_line(&rest, &line);) {
		line = text_trim(line);
		if (text_ends(line, "  arch_timer") && text_take_u64(&line, 10, &number))
			buffer_printf(&filter, "%sirq != %" PRIu64,
				      filter.size ? " && " : "common_pid != 0 || (", number);
	}
	if (filter.size) {
		buffer_putc(&filter, ')');
		filter_handlers(instance, "irq_handler", buffer_string(&filter));
	}
	buffer_free(&table);
	buffer_free(&filter);
}

void savings_apply(const struct tracefs *instance)
{
	leave_out_ticks(instance);
	leave_out_idle_interrupts(instance);
	/* They too take no thread's time there, and they complete nothing for one. */
	filter_handlers(instance, "softirq", NOT_IDLE_UPKEEP);
}
