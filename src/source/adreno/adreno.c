/* The performance counters of Qualcomm's Adreno GPUs, from the A6XX to the A8XX. */
#include <inttypes.h>

#include "source/adreno/collector.h"
#include "source/adreno/items.h"
#include "source/counting/counts.h"
#include "source/latecomer.h"

static void probe_adreno(const struct context *context, struct probe *probe)
{
	struct gpu *gpu = gpu_open(context, probe);

	if (gpu && gpu->driver->prepare(gpu, false, probe)) {
		const char *model = gpu_model(gpu, context->catalog);

		probe_set(probe, PROBE_WORKS, "Adreno %s (chip id 0x%08" PRIx32 "), through %s",
			  model ? model : gpu->chip, gpu->chip_id, gpu->driver->name);
	}
	gpu_close(gpu);
}

static int survey(const struct context *context, struct error *error)
{
	struct probe probe = { 0 };
	struct gpu *gpu = gpu_open(context, &probe);

	if (gpu)
		gpu_mark_items(gpu, context->catalog);
	gpu_close(gpu);
	return 0;
}

static int collect(const struct context *context, struct selection *selection,
		   struct collector **collector, struct error *error)
{
	return collect_now_or_later(context, selection, "/dev/{dri/renderD*,kgsl-3d0}",
				    adreno_collect, collector, error);
}

const struct source adreno_source = {
	.name = ADRENO_NAME,
	.summary = "Qualcomm Adreno GPU counters, through msm or KGSL",
	.validation = "against our own stand-in for both drivers; ioctl layouts match the kernel's "
		      "headers, and the metrics' accuracy is unconfirmed",
	.probe = probe_adreno,
	.survey = survey,
	.collect = collect,
	.decode = counts_decode,
};
