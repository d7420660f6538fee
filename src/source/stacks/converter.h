/*
 * Turns perf records into named stacks. It never blocks: a record whose names are still being read
 * stays in the backlog, with all that follow it, for a limited time.
 */
#pragma once

#include "source/stacks/encoder.h"
#include "source/stacks/perf_backlog.h"

struct converter_setup {
	struct perf_layout layout; /* its one register, if any, is the link register */
	int32_t recorder;	   /* a process whose sleeps explain no frame */
	bool has_switches;
	bool marks_preemption; /* in those, as Linux does from 4.17 on */
	bool is_arm;	       /* where the kernel cannot walk a 32-bit program's stack */
};

struct converter {
	struct converter_setup setup; /* set it before the first run */
	struct loader *loader;
	struct perf_backlog backlog;
	struct encoder encoder;
	struct objects objects;
	struct process_table processes;
	struct running *running; /* by CPU */
	struct call_chain chain;

	int64_t now_ns;
	int64_t caught_up_ns;
	int64_t resumed_ns;
	int64_t swept_ns;
	bool waits;
	bool gave_up; /* on some name, as it took too long */
};

/* Start from { 0 }. */
void converter_init(struct converter *converter, struct loader *loader,
		    const struct kallsyms *kallsyms);
void converter_free(struct converter *converter);

/*
 * Fills the encoder's packet from the records up to `until_ns`. The backlog must hold all up to
 * `now_ns`. Returns the time up to which they are done: less than `until_ns` if the packet is
 * full, or if `waits` is set.
 */
int64_t converter_run(struct converter *self, int64_t until_ns, int64_t now_ns);
