/* The parts of the interpreter that board files drive. */
#pragma once

#include "dialect/board_tracepoints.h"
#include "dialect/pattern.h"
#include "source/ftrace/router.h"

/* Pairs events into tasks. Start from { outlet }. */
struct role_tasks {
	const struct outlet *outlet;
	struct role_family *families; /* stb_ds array */
	struct role_engine *engines;  /* stb_ds array */
	struct role_alias *aliases;   /* stb_ds map */
	int64_t lost_until_ns;
	bool has_lost;
	uint32_t last_link;
	struct buffer name, device;
};

void role_tasks_handle(struct role_tasks *tasks, const struct role *role, const struct hit *hit,
		       const struct fields *fields);
void role_tasks_free(struct role_tasks *tasks);

struct gator_counter;

/* Subscribes the catalog's ftrace_* counters, and returns them as an stb_ds array. */
struct gator_counter **gator_counters_open(struct router *router);
void gator_counters_close(struct gator_counter **counters);
