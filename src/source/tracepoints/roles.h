/* The parts of the interpreter that board files drive. */
#pragma once

#include "dialect/board_tracepoints.h"
#include "dialect/pattern.h"
#include "source/tracepoints/router.h"

/* Of each kind, roles and gator's counters, that one stream's layout may bring. */
enum { MAX_STORED_ROLES = 1024 };

/* Adds what the user's files say of tracepoints, so that a capture is read without them. */
void roles_store(const struct catalog *catalog, struct buffer *layout);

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

void gator_counters_store(const struct catalog *catalog, struct buffer *layout);
/* Subscribes the catalog's and the layout's ftrace_* counters, and returns them as an stb_ds array.
 */
struct gator_counter **gator_counters_open(struct router *router);
void gator_counters_close(struct gator_counter **counters);
