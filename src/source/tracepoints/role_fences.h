/*
 * What dma-fence events say of GPU jobs: which fence is a job's own, when the hardware got it, and
 * on which ring. Where a GPU's jobs leave no other trace, each fence's life stands for one.
 */
#pragma once

#include "source/tracepoints/role_engines.h"
#include "source/tracepoints/router.h"
#include "track/tasks.h"

/* Start from { 0 }. */
struct role_fences {
	const struct router *router;
	struct role_engines *engines;
	struct thread_step *steps;    /* stb_ds map, by thread */
	struct pending_fence *fences; /* stb_ds map */
	bool has_scheduler;
};

void role_fences_subscribe(struct role_fences *fences, struct router *router,
			   struct role_engines *engines);
/* The hit has begun the task with this key, which is yet to get its fence. */
void role_fences_begin(struct role_fences *fences, const struct hit *hit, struct task_key key);
/* The hit ends a job. Gives the ring whose fence has just said so, or NULL. */
const struct gpu_ring *role_fences_end(struct role_fences *fences, const struct hit *hit);
/* Events were lost, so the next ones need not belong to the last. */
void role_fences_lose(struct role_fences *fences);
void role_fences_free(struct role_fences *fences);
