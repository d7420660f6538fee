/*
 * Faults that the kernel or a firmware logged, and drivers' error counters. Each is quoted in the
 * finding on the frames that it may have cost, or else is a finding itself. Start from { 0 }.
 */
#pragma once

#include "analysis/report.h"

enum { FAULTS_MAX_BURSTS = 4096, FAULTS_MAX_KINDS = 256 };

struct faults {
	struct fault_burst *bursts; /* stb_ds array of the latest */
	struct fault_burst *totals; /* likewise, one for each kind in this period */
};

/* Takes instants and samples. */
void faults_add(struct faults *faults, const struct event *event);
/* After the findings on frames. */
void faults_report(const struct faults *faults, struct report *report);
/* Keeps the bursts, since a gap is told some time after it. */
void faults_restart(struct faults *faults);
void faults_free(struct faults *faults);
