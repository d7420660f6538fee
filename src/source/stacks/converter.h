/*
 * Turns perf records into named stacks. While recording it never blocks: a record whose names are
 * still being read stays in the backlog, with all that follow it, for a limited time.
 */
#pragma once

#include "source/stacks/encoder.h"
#include "source/stacks/perf_backlog.h"

struct converter_setup {
	struct perf_layout layout; /* of the backlog's records */
	int32_t recorder;	   /* a process whose sleeps explain no frame */
	bool has_switches;
	bool marks_preemption;	/* in those, as Linux does from 4.17 on */
	bool walks_64_bit_only; /* as on Arm, where a 32-bit program's stack is mere data to it */
	bool of_some_threads;	/* whose switches do not name the other side */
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
	bool filled;  /* the packet must be sent before the next run */
	bool gave_up; /* on some name, as it took too long */
};

/* Start from { 0 }. With no loader, the records are not of this machine, so /proc is not asked. */
void converter_init(struct converter *converter, struct loader *loader,
		    struct symbol_finder *finder);
void converter_free(struct converter *converter);

/*
 * Adds to the encoder's packet from the records up to `until_ns`. The backlog must hold all up to
 * `now_ns`. Returns the time up to which they are done: less than `until_ns` if `filled` or
 * `waits` is set.
 */
int64_t converter_run(struct converter *self, int64_t until_ns, int64_t now_ns);
/* For a file's records, which need no backlog. A sample that `blocks` was taken at a switch. */
void converter_put(struct converter *self, const struct perf_record *record, bool blocks);
