/* perf.data as a container: its file and pipe forms, and its packed records. */
#pragma once

#include "base/input.h"
#include "source/stacks/perf_data/scan.h"

#define PERF_DATA_MAGIC "PERFILE2"

/* Also those that are refused. */
bool perf_file_recognise(struct text head);
/* Reads all of it into `scan`. `damage` is set to what kept some of it from being read, if any. */
int perf_file_read(struct input *input, struct perf_scan *scan, const char **damage,
		   struct error *error);
