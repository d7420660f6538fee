/* A selection worked out into counters, passes and slots, with or without the device. */
#pragma once

#include "source/resolver.h"
#include "source/selection.h"
#include "source/source.h"

struct scheduled_counter {
	const char *name;
	const struct item *item; /* or NULL */
	const char *pmu;	 /* NULL unless a PMU counts it */
	const char *terms;	 /* what is known without `config`; or NULL */
	bool has_config;
	uint64_t config[CONFIG_WORDS];
	const char **metrics; /* stb_ds array of those that use it */
};

struct scheduled_bundle {
	const char *name; /* of a metric or a group in braces; NULL for a lone counter */
	bool is_metric;
};

/* Start from { 0 }. */
struct schedule {
	struct plan plan;
	struct scheduled_counter *counters; /* one for each of the plan's demands */
	struct scheduled_bundle *bundles;   /* one for each of its bundles */
	struct resolver *resolver;
	/* An stb_ds array: for each file that was preferred to a rival, the first such item. */
	const struct item **choices;
	struct arena arena;
};

/* With no terms, takes all that the user's files describe. */
int schedule_make(struct schedule *schedule, const struct context *context,
		  const struct selection *selection, struct error *error);
void schedule_free(struct schedule *schedule);
