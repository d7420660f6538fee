/* What /proc says of threads and processes that were there before the recording began. */
#pragma once

#include "base/buffer.h"
#include "source/stacks/loader.h"
#include "source/stacks/perf_record.h"

/* Submits a job that reads the file. Takes over `path`. */
struct job *proc_file_ask(struct loader *loader, char *path);
/* Of a job that is done. Empty if the file could not be read. */
struct text proc_file_contents(const struct job *job);

/* Takes lines of /proc/PID/maps, up to the next that is of executable memory. */
bool proc_maps_take(struct text *lines, struct perf_mapping *mapping);
