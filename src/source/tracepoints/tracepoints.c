#include "source/tracepoints/tracepoints.h"
#include "source/tracepoints/disks.h"
#include "source/tracepoints/layout.h"
#include "source/tracepoints/roles.h"
#include "source/tracepoints/translators.h"
#include "source/tracepoints/video_nodes.h"

struct router *tracepoints_open(const struct context *context, const struct outlet *outlet,
				struct text layout)
{
	struct router *router = router_new(context, outlet, layout);
	struct cursor entries = { layout };

	sched_subscribe(router);
	interrupts_subscribe(router);
	disks_subscribe(router);
	fences_subscribe(router);
	v4l2_subscribe(router);
	drm_subscribe(router);
	roles_subscribe(router);
	tegra_jobs_subscribe(router);
	tegra_camera_subscribe(router);
	tegra_vinotify_subscribe(router);
	console_subscribe(router);
	for (struct text nodes; layout_take(&entries, LAYOUT_VIDEO_NODES, &nodes);)
		video_nodes_tell(router, nodes);
	return router;
}

void tracepoints_store_devices(const struct context *context, struct buffer *layout)
{
	/* This machine's own devices have nothing to do with a file. */
	if (!*context->root.prefix)
		return;
	video_nodes_store(&context->root, layout);
	disks_store(&context->root, layout);
}
