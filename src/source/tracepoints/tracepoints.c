#include "source/tracepoints/tracepoints.h"
#include "source/tracepoints/disks.h"
#include "source/tracepoints/layout.h"
#include "source/tracepoints/roles.h"
#include "source/tracepoints/translators.h"
#include "source/tracepoints/video_nodes.h"

static void name_processes(const struct outlet *outlet, struct cursor layout)
{
	struct text lines, line;
	uint64_t pid;

	if (!layout_take(&layout, LAYOUT_PROCESSES, &lines))
		return;
	while (text_take_line(&lines, &line))
		if (text_take_u64(&line, 10, &pid) && pid <= INT32_MAX && text_take(&line, " "))
			timeline_name_process(outlet->timeline, pid, outlet_intern(outlet, line));
}

struct router *tracepoints_open(const struct context *context, const struct outlet *outlet,
				struct text layout)
{
	struct router *router = router_new(context, outlet, layout);
	struct cursor entries = { layout };

	/* Some threads' events show them leaving a CPU, but not coming back. */
	if (!layout_take(&(struct cursor){ layout }, LAYOUT_PARTIAL, &(struct text){ 0 })) {
		sched_subscribe(router);
		interrupts_subscribe(router);
	}
	disks_subscribe(router);
	fences_subscribe(router);
	v4l2_subscribe(router);
	drm_subscribe(router);
	roles_subscribe(router);
	amdgpu_subscribe(router);
	tegra_jobs_subscribe(router);
	tegra_camera_subscribe(router);
	tegra_vinotify_subscribe(router);
	console_subscribe(router);
	markers_subscribe(router);
	name_processes(outlet, entries);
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
