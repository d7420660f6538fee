/* What ends a measurement from outside: a signal, or the end of the COMMAND that it runs. */
#pragma once

#include "pipeline/sampler.h"

/*
 * From here on, SIGINT and similar signals allow a clean exit. `output` is the results' descriptor.
 */
void workload_catch_signals(const int *output);
/*
 * Signals stop this sampler, at once if one has come already. Call it with NULL before closing the
 * sampler.
 */
void workload_watch(struct sampler *sampler);

/* With `divert`, the command's standard output goes to standard error. */
int workload_start(char **command, bool divert, struct error *error);
/* Until the command ends or a signal comes. */
void workload_wait(void);
/* Ends the command if it still runs. Returns a shell's status if it failed by itself, or 0. */
int workload_finish(void);
