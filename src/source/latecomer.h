/* Waits for a device whose driver is loaded after the start, as when a service starts at boot. */
#pragma once

#include "source/source.h"

typedef int collect_function(const struct context *context, struct selection *selection,
			     struct collector **collector, struct error *error);

/*
 * A collector that stands in for `meanwhile`, which may be NULL. Whenever `glob` has gained a
 * match, it tries `collect` with the default selection, until that gives a collector to take over.
 * `collect` then runs on the sampling thread, so it gets a catalog of its own.
 */
struct collector *latecomer_new(const struct context *context, const struct selection *selection,
				const char *glob, collect_function *collect,
				struct collector *meanwhile);
/* Calls `collect`. If the default selection finds no device, it gives a latecomer. */
int collect_now_or_later(const struct context *context, struct selection *selection,
			 const char *glob, collect_function *collect, struct collector **collector,
			 struct error *error);
