/* The time of threads and CPUs, summed up. Start from { 0 }. */
#pragma once

#include "analysis/period.h"
#include "analysis/report.h"

struct threads {
	struct thread_sums *alive;   /* by thread id */
	struct report_thread *ended; /* the heaviest of them */
	uint64_t unlisted_count;     /* the rest */
	int64_t unlisted_running_ns;
	struct report_cpu *cpus; /* by CPU id */
	const char *source;
	bool wakeups_seen;
	bool sleeps_ended;
};

void threads_add(struct threads *threads, const struct event *event, const struct period *period);
void threads_report(const struct threads *threads, const struct period *period,
		    struct report *report);
/* Also frees all that it holds. */
void threads_restart(struct threads *threads);
