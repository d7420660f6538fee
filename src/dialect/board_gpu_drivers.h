/* A board file's "gpu_drivers": the habits of GPU and NPU drivers. docs/gpus.md explains them. */
#pragma once

#include "catalog/catalog.h"

/* How the hardware works through the jobs that it was handed. */
enum ring_order {
	RING_IN_TURN,
	RING_SIDE_BY_SIDE, /* firmware shares the hardware among them */
	RING_MIXED,	   /* the name is that of several rings, which their fences tell apart */
	RING_ON_CPU,	   /* its jobs are no work of the device */
};

/* Lists are of globs. They end in NULL, and may be NULL. */
struct gpu_ring {
	const struct gpu_driver *driver;
	const char **rings;	/* its names in the scheduler's events */
	const char **timelines; /* its names in the events of the driver's fences */
	const char *name;	/* or NULL, to keep the one in the events */
	enum ring_order order;
	bool names_device;
};

/* What the engine times in a driver's fdinfo are. */
enum fdinfo_times {
	FDINFO_EXCLUSIVE,
	FDINFO_OVERLAPPING,  /* right for each client, but clients run side by side */
	FDINFO_WITH_WAITING, /* they include a job's wait in the hardware */
};

struct gpu_driver {
	const char **names;
	const char *engine;
	enum fdinfo_times times;
	struct gpu_ring *rings;
	size_t ring_count;
};

/* Each is NULL if no loaded file describes it. */
const struct gpu_driver *catalog_gpu_driver(const struct catalog *catalog, struct text name);
const struct gpu_ring *catalog_gpu_ring(const struct catalog *catalog, struct text name);
const struct gpu_ring *catalog_gpu_timeline(const struct catalog *catalog, struct text driver,
					    struct text timeline);
