/*
 * Writes thread intervals as the kernel's scheduler events, from which Perfetto fills its sched and
 * thread_state tables. Start from { file }.
 */
#pragma once

#include "output/perfetto/packets.h"

struct perfetto_sched {
	struct perfetto_file *file;
	struct sched_cpu *cpus; /* by number */
	uint64_t *announced; /* by thread id: the serial of the thread whose process was written */
};

/* All must be of one timeline, since Perfetto knows one set of CPUs. */
void perfetto_sched_add(struct perfetto_sched *sched, const struct event *event);
/* Writes what is held back, and frees it. */
void perfetto_sched_end(struct perfetto_sched *sched);
