/*
 * What a perf.data says beside its records: perf calls each part a feature. They follow the records
 * in a file, and come as records in a pipe. Start from { 0 }.
 */
#pragma once

#include "base/buffer.h"
#include "source/stacks/perf_data/events.h"
#include "source/stacks/perf_data/simpleperf.h"
#include "symbols/kallsyms.h"

#define FEATURES_MAX_SIZE (128 * MIB)

enum perf_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_RELEASE = 4,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_DIRECTORY = 24,
	FEATURE_CLOCK = 29,
	FEATURE_SIMPLEPERF_FILES = 128,
	FEATURE_SIMPLEPERF_FACTS = 129,
	FEATURE_SIMPLEPERF_FILES_2 = 132,
};

struct perf_features {
	char host[128];
	char release[128];
	int64_t epoch_ns; /* as in struct provenance */
	bool is_directory;
	bool by_simpleperf;
	bool whole_cpus; /* it says that every thread was recorded */
	struct {
		char *key;
		struct build_id value;
	} * build_ids; /* by path */
	struct build_id kernel_build_id;
	struct kallsyms kallsyms; /* which simpleperf may have stored */
	struct simpleperf_files files;
	struct buffer tracing_data;
};

void perf_features_free(struct perf_features *features);
bool perf_feature_is_wanted(unsigned number);
/* Returns false if it is damaged. */
bool perf_features_add(struct perf_features *features, struct perf_events *events, unsigned number,
		       struct text data);
/* Empty if the file has none, or more than one. */
struct build_id perf_features_build_id(struct perf_features *features, const char *path);

/* Whether a mapping or a build id with this path is that of the kernel itself. */
bool perf_path_is_kernel(struct text path);
