/* Pairs the hits of a family of roles into tasks. */
#pragma once

#include "dialect/board_tracepoints.h"
#include "dialect/pattern.h"
#include "source/tracepoints/router.h"

/* Start from { router, outlet }. */
struct role_tasks {
	const struct router *router;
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
