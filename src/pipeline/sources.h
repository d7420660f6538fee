/* The sources that this program has. */
#pragma once

#include "source/source.h"

/* Each is in its folder of source/; sources.c lists them. */
extern const struct source capture_source;
extern const struct source clocks_source;
extern const struct source eventlib_source;
extern const struct source emit_source;
extern const struct source perfetto_source;
extern const struct source chrome_json_source;
extern const struct source ftrace_source;
extern const struct source stacks_source;
extern const struct source ttrace_source;
extern const struct source mali_gpu_source;
extern const struct source kernel_log_source;
extern const struct source mali_video_source;
extern const struct source perf_source;
extern const struct source adreno_source;
extern const struct source files_source;
extern const struct source fdinfo_source;
extern const struct source gstreamer_source;
extern const struct source tegrastats_source;
extern const struct source perf_stat_source;
extern const struct source perf_data_source;

/* In the order in which they are asked to recognise a file. NULL past the last. */
const struct source *source_at(size_t index);
const struct source *source_named(const char *name);
/* The source whose files look like this input. The error says what else it seems to be. */
const struct source *source_for_input(struct input *input, struct error *error);
