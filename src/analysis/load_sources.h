/* Gathers all that a report says of each piece of hardware, whichever source said it. */
#pragma once

#include "analysis/report.h"

/* Lists are stb_ds arrays. */
struct load_sources {
	const char *key;
	const char *name;
	struct report_counter **loads; /* of the whole, or of a core or a queue */
	struct report_counter **clocks;
	struct report_counter **powered;
	struct report_counter **memory;
	struct report_counter **of_processes; /* their loads and their memory */
	const struct report_engine **tasks;
};

/* An stb_ds map, in order of appearance. */
struct load_sources *load_sources_gather(struct report *report);
void load_sources_free(struct load_sources *all);
