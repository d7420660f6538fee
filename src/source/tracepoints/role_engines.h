/* The engines that roles and fences name, and the turns that jobs take on their hardware. */
#pragma once

#include "dialect/board_gpu_drivers.h"
#include "source/tracepoints/router.h"

struct role_engine {
	const struct engine *engine;
	const char *name; /* this and the next two, as they were asked for */
	const char *device;
	const char *method;
	const struct gpu_ring *ring; /* or NULL */
	struct turns *turns;	     /* NULL unless jobs wait in its hardware */
};

/* Start from { outlet }. */
struct role_engines {
	const struct outlet *outlet;
	struct role_engine **list; /* stb_ds array */
	struct arena arena;
};

struct engine_request {
	struct text name;
	struct text device; /* may be empty */
	const char *method;
	const char *part_of;	     /* or NULL */
	bool is_ring;		     /* jobs are handed to it before they can run */
	const struct gpu_ring *ring; /* what is known of that ring, or NULL */
	bool partial;		     /* some of its jobs may leave no trace */
};

/* NULL past the limit of engines. */
const struct role_engine *role_engine_for(struct role_engines *engines,
					  struct engine_request request);
/* Whether all the jobs of this driver's kind of device are being traced. */
bool role_engines_cover(const struct role_engines *engines, const struct gpu_driver *driver);
void role_engines_free(struct role_engines *engines);

/*
 * Takes a task that has ended, and that began when it was handed to the hardware. It moves that
 * begin to the end of the tasks ahead of it, unless it is known to have been `first_in_line`.
 */
void role_engine_take_turn(const struct role_engine *engine, struct task *task, bool first_in_line);
/* Closes a task that the hit has ended, and tells the trackers. */
void role_task_finish(const struct router *router, const struct hit *hit, struct task *task);
