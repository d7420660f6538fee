/* The hardware counters of Arm's Mali GPUs, from the G31 on. */
#include "base/units.h"
#include "source/counting/counts.h"
#include "source/latecomer.h"
#include "source/mali_gpu/collector.h"
#include "source/mali_gpu/gpu.h"
#include "source/mali_gpu/items.h"
#include "source/selection.h"

static void probe_mali(const struct context *context, struct probe *probe)
{
	struct mali_device *device = mali_open(context, probe);
	const struct mali_config *config = device ? &device->config : NULL;

	if (device && mali_prepare(device, &context->root, NULL, false, probe))
		probe_set(probe, PROBE_WORKS,
			  "Mali-%s with %u core%s and %u L2 slice%s, through %s", config->model,
			  config->cores, plural(config->cores), config->slices,
			  plural(config->slices), device->driver->name);
	mali_close(device);
}

static int survey(const struct context *context, struct error *error)
{
	struct probe probe = { 0 };
	struct mali_device *device = mali_open(context, &probe);

	if (device)
		mali_mark_items(context->catalog, &device->config);
	mali_close(device);
	return 0;
}

static int collect(const struct context *context, struct selection *selection,
		   struct collector **collector, struct error *error)
{
	if (!selection->enable)
		return mali_collect(context, selection, collector, error);
	return collect_now_or_later(context, selection, "/dev/{dri/renderD*,mali0}", mali_collect,
				    collector, error);
}

const struct source mali_gpu_source = {
	.name = MALI_SOURCE,
	.summary = "Arm Mali GPU counters, through panfrost or kbase",
	.validation = "panfrost: the real driver, over our model of a G52. kbase: only our own "
		      "stand-in, with ioctl layouts checked on 64- and 32-bit Arm. Positions and "
		      "formulas agree with Arm's database; no real GPU was measured",
	.probe = probe_mali,
	.survey = survey,
	.collect = collect,
	.decode = counts_decode,
};
