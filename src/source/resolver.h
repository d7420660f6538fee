/*
 * Tells `plan` how a source would program its counters, with or without the device. It is for
 * counters whose encoding the catalog alone cannot give, because the running system describes it.
 */
#pragma once

#include "catalog/expression.h"
#include "catalog/plan.h"
#include "catalog/pmu_layout.h"

/* Its strings and its block live as long as the resolver. */
struct resolved_counter {
	const struct item *item; /* if the catalog named it */
	const char *pmu;
	uint64_t config[CONFIG_WORDS];
	const char *modifiers; /* "" for none */
	struct demand demand;
};

struct resolver {
	/*
	 * Appends one counter for each PMU instance to the stb_ds array. `scope` is that of the
	 * metric that uses the name, or NULL.
	 */
	int (*resolve)(struct resolver *resolver, const char *name, const char *scope,
		       struct resolved_counter **counters, struct error *error);
	/* A metric's formula, with other metrics and this machine's literals put in. */
	const struct expression *(*expand)(struct resolver *resolver, const struct item *metric,
					   struct arena *arena, struct error *error);
	/* Whether a described event is for one of its PMUs. */
	bool (*offers)(struct resolver *resolver, const struct item *item);
	bool (*has_pmu)(struct resolver *resolver, const char *name);
	void (*close)(struct resolver *resolver);
};
