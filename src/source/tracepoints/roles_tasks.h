/* Pairs the hits of a family of roles into tasks. */
#pragma once

#include "dialect/board_tracepoints.h"
#include "dialect/pattern.h"
#include "source/tracepoints/role_fences.h"
#include "source/tracepoints/role_jobs.h"

/* Start from { 0 }. */
struct role_tasks {
	const struct router *router;
	const struct outlet *outlet;
	struct role_family *families; /* stb_ds array */
	struct role_engines engines;
	struct role_fences fences;
	struct jobs jobs;
	struct entity_ring *entities; /* stb_ds map */
	int64_t lost_until_ns;
	bool has_lost;
	uint32_t last_link;
	struct buffer name, device;
};

void role_tasks_open(struct role_tasks *tasks, struct router *router);
void role_tasks_handle(struct role_tasks *tasks, const struct role *role, const struct hit *hit,
		       const struct fields *fields);
/* Events are missing up to this time. */
void role_tasks_lose(struct role_tasks *tasks, int64_t until_ns);
void role_tasks_free(struct role_tasks *tasks);
