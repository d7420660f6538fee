/* Each subscribes to its events. tracepoints.c calls them all. */
#pragma once

#include "source/tracepoints/router.h"

void sched_subscribe(struct router *router);
void interrupts_subscribe(struct router *router);
void disks_subscribe(struct router *router);
void fences_subscribe(struct router *router);
void v4l2_subscribe(struct router *router);
void drm_subscribe(struct router *router);
void amdgpu_subscribe(struct router *router);
void tegra_jobs_subscribe(struct router *router);
void tegra_camera_subscribe(struct router *router);
void tegra_vinotify_subscribe(struct router *router);
void console_subscribe(struct router *router);
void markers_subscribe(struct router *router);
